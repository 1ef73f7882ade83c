#include "workloads/script/wrk_state.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/secrets.hpp"
#include "workloads/lua/lua_stack.hpp"

namespace hello::load::script {
namespace {

/// The first thread's.
constexpr std::size_t kObservedState = 1;

/// The members through which wrk calls `setup` and `init`. Scripts can call or replace them.
constexpr std::string_view kLuaMembers = R"(
  local wrk, default_host = ...
  local globals, rawget, ipairs, type = _G, rawget, ipairs, type

  local function call_if_defined(name, argument)
    local callback = rawget(globals, name)
    if type(callback) == "function" then callback(argument) end
  end

  wrk.setup = function(thread) call_if_defined("setup", thread) end

  wrk.init = function(arguments)
    wrk.headers.Host = wrk.headers.Host or default_host(wrk.host, wrk.port)
    call_if_defined("init", arguments)
    local default_request = wrk.format()
    wrk.request = function() return default_request end
  end

  wrk.resolve = function(host, service)
    wrk.addrs = {}
    for _, address in ipairs(wrk.lookup(host, service)) do
      if wrk.connect(address) then wrk.addrs[#wrk.addrs + 1] = address end
    end
  end

  package.loaded.wrk = wrk
  globals.wrk = wrk
)";

int default_host(lua_State* lua) {
  const std::string_view name = text_argument(lua, 1);
  std::string host = name.find(':') == std::string_view::npos ? std::string(name) : fmt::format("[{}]", name);
  if (lua_isstring(lua, 2) != 0) host.append(":").append(text_at(lua, 2));
  push(lua, host);
  return 1;
}

int time_us(lua_State* lua) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  push(lua, static_cast<double>(std::chrono::floor<std::chrono::microseconds>(now).count()));
  return 1;
}

int fail_response(lua_State* lua) {
  auto& state = context_of<WrkState>(lua);
  if (state.running() != Callback::kResponse)
    return raise_error(lua, "wrk.fail works only inside response()");
  if (!state.failure) state.failure = lua_isnoneornil(lua, 1) ? "no reason" : text_argument(lua, 1);
  return 0;
}

/// Its second upvalue maps each name to the same without secrets, and keeps that as long as the state.
int name_step(lua_State* lua) {
  auto& state = context_of<WrkState>(lua);
  const Callback running = state.running();
  if (running != Callback::kRequest && running != Callback::kInit && running != Callback::kTopLevel)
    return raise_error(lua, "wrk.step names the request that is being built, so call it inside request()");
  const std::string_view name = text_argument(lua, 1);
  lua_pushvalue(lua, 1);
  lua_rawget(lua, lua_upvalueindex(2));
  if (lua_isnil(lua, -1)) {
    if (trim(name).empty()) return raise_error(lua, "wrk.step needs a name that is not empty");
    std::string shown = without_secrets(name);
    strike_out(shown, state.script().secrets());
    push(lua, shown);
    lua_pushvalue(lua, 1);
    lua_pushvalue(lua, -2);
    lua_rawset(lua, lua_upvalueindex(2));
  }
  const std::string_view step = text_at(lua, -1);
  if (running == Callback::kRequest) {
    state.named_steps.push_back(step);
  } else {
    state.default_step = step;
  }
  return 0;
}

/// Sets the members that come from the URL and the flags.
void describe_request(lua_State* lua, const Script& script) {
  const http::Url& url = script.target.settings.url;
  const ScriptSettings& settings = script.settings;
  set_member(lua, "scheme", url.tls ? "https" : "http");
  set_member(lua, "host", url.host);
  if (url.port != (url.tls ? 443 : 80)) set_member(lua, "port", std::to_string(url.port));
  set_member(lua, "path", url.target);
  const std::string usual_method = settings.body ? "POST" : "GET";
  set_member(lua, "method", settings.basis.method.empty() ? usual_method : settings.basis.method);
  if (settings.body) set_member(lua, "body", *settings.body);

  lua_newtable(lua);
  for (const auto [name, value] : settings.basis.headers) {
    set_member(lua, iequals(name, "Host") ? "Host" : name, value);
  }
  if (!script.target.settings.keep_alive) set_member(lua, "Connection", "close");
  pop_into_member(lua, "headers");

  lua_newtable(lua);
  set_member(lua, "rank", settings.shard.rank);
  set_member(lua, "count", settings.shard.count);
  pop_into_member(lua, "shard");
}

}  // namespace

WrkState::WrkState(Script& shared, std::size_t state) : Interpreter(shared, state) {
  lua_State* const stack = lua();
  lua_newtable(stack);
  describe_request(stack, shared);
  add_format(stack);
  add_address_functions(stack, shared);
  set_functions(stack, this, {{"time_us", time_us}, {"fail", fail_response}});
  lua_pushlightuserdata(stack, this);
  lua_newtable(stack);
  lua_pushcclosure(stack, name_step, 2);
  pop_into_member(stack, "step");

  luaL_loadbuffer(stack, kLuaMembers.data(), kLuaMembers.size(), "=wrk");
  lua_pushvalue(stack, kWrk);
  lua_pushcfunction(stack, default_host);
  call(2, 0);
  if (state == kObservedState) {
    shared.usage.observe(stack, [this] { run_top_level(); });
  } else {
    run_top_level();
  }
}

void WrkState::call_member(std::string_view name, int arguments, int results) {
  if (push_member(lua(), kWrk, name) != LUA_TFUNCTION)
    script().fail(fmt::format("{}: wrk.{} is not a function", script().source.file, name));
  lua_insert(lua(), -1 - arguments);
  call(arguments, results);
}

}  // namespace hello::load::script
