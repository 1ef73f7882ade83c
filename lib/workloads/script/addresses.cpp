#include "workloads/script/wrk_state.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/descriptor.hpp"
#include "base/text.hpp"
#include "workloads/lua/lua_stack.hpp"

namespace hello::load::script {
namespace {

constexpr const char* kAddressType = "wrk.addr";
constexpr Duration kLongestTrial = std::chrono::seconds(2);

bool takes_connection(const net::Endpoint& address, Duration timeout) {
  const Descriptor trial(::socket(address.data()->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (::connect(trial.get(), address.data(), address.size()) == 0) return true;
  if (errno != EINPROGRESS) return false;
  pollfd opening{.fd = trial.get(), .events = POLLOUT};
  const auto limit = std::chrono::ceil<std::chrono::milliseconds>(std::min(timeout, kLongestTrial));
  return ::poll(&opening, 1, static_cast<int>(limit.count())) == 1 && opening.revents == POLLOUT;
}

int address_to_string(lua_State* lua) {
  const net::Endpoint address = address_argument(lua, 1);
  push(lua, fmt::format("{}:{}", address.address(), address.port()));
  return 1;
}

int look_up(lua_State* lua) {
  const std::string host(text_argument(lua, 1));
  // Scripts pass `wrk.port`, which is nil if the URL has none.
  const std::string_view service = lua_isnoneornil(lua, 2) ? "" : text_argument(lua, 2);
  const std::uint64_t port = service.empty()      ? context_of<Script>(lua).target.settings.url.port
                             : service == "http"  ? 80
                             : service == "https" ? 443
                                                  : to_unsigned(service).value_or(0);
  if (port == 0 || port > UINT16_MAX) return luaL_argerror(lua, 2, "give a port, http or https");
  std::string failure;
  try {
    push_addresses(lua, net::resolve(host, static_cast<std::uint16_t>(port)));
    return 1;
  } catch (const StartError& error) {
    failure = error.what();
  }
  return raise_error(lua, failure);
}

int try_to_connect(lua_State* lua) {
  const Duration timeout = context_of<Script>(lua).target.settings.timeout;
  lua_pushboolean(lua, takes_connection(address_argument(lua, 1), timeout) ? 1 : 0);
  return 1;
}

}  // namespace

void add_address_functions(lua_State* lua, Script& script) {
  set_functions(lua, &script, {{"lookup", look_up}, {"connect", try_to_connect}});
}

void push_address(lua_State* lua, const net::Endpoint& address) {
  push_object(lua, address, kAddressType, {{"__tostring", address_to_string}});
}

void push_addresses(lua_State* lua, const std::vector<net::Endpoint>& addresses) {
  lua_newtable(lua);
  int count = 0;
  for (const net::Endpoint& address : addresses) {
    push_address(lua, address);
    lua_rawseti(lua, -2, ++count);
  }
}

net::Endpoint address_argument(lua_State* lua, int index) {
  return object_argument<net::Endpoint>(lua, index, kAddressType);
}

std::vector<net::Endpoint> answering_addresses(const http::Target& target) {
  if (target.endpoints.size() == 1) return target.endpoints;
  std::vector<net::Endpoint> answering = target.endpoints;
  std::erase_if(answering,
                [&](const auto& each) { return !takes_connection(each, target.settings.timeout); });
  return answering.empty() ? target.endpoints : answering;
}

http::Target target_at(const Script& script, const net::Endpoint& address) {
  http::ClientSettings settings = script.target.settings;
  if (settings.proxy || !settings.unix_socket.empty())
    throw UsageError("thread.addr cannot be set with --proxy or --unix_socket");
  const auto holds_it = [&](const std::vector<net::Endpoint>& addresses) {
    return std::ranges::find(addresses, address.text(), &net::Endpoint::text) != addresses.end();
  };
  bool is_named = holds_it(script.target.endpoints);
  const Origins& allowed = script.settings.basis.origins;
  for (std::size_t i = 1; i < allowed.size() && !is_named; ++i) {
    const http::Url& origin = allowed[i];
    is_named = origin.tls == settings.url.tls && origin.port == address.port() &&
               holds_it(net::resolve(origin.host, origin.port));
  }
  if (!is_named) {
    throw UsageError(
        fmt::format("thread.addr is {0}, which is not an address of the target; to send the load there, add "
                    "--allow_origin={1}://{0}",
                    address.text(), settings.url.tls ? "https" : "http"));
  }
  settings.connect_to = {address.address(), address.port()};
  return http::Target(std::move(settings));
}

}  // namespace hello::load::script
