#include "workloads/script/script_thread.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/text.hpp"
#include "workloads/lua/lua_stack.hpp"

namespace hello::load::script {
namespace {

/// What stays on the stack, so that no request has to look it up by name.
enum StackSlot : std::uint8_t {
  kRequestName = WrkState::kWrk + 1,
  kResponseName,
  kDelayName,
  kConnectionName,
  kAnyCaseMetatable,
  kFirstResponse,
};

constexpr int kAllResponseArguments = 4;

/// HTTP/2 has all names in lower case, and a script written for HTTP/1.1 asks for `X-Token`.
int find_in_lower_case(lua_State* lua) {
  push_member(lua, 1, to_lower(text_at(lua, 2)));
  return 1;
}

/// For the function at `index`. Lua's C interface does not tell.
int count_parameters(WrkState& state, int index) {
  constexpr std::string_view kCount = R"(
    local info = require("debug").getinfo(..., "u")
    return info.isvararg and 4 or info.nparams)";
  lua_State* const lua = state.lua();
  luaL_loadbuffer(lua, kCount.data(), kCount.size(), "=wrk");
  lua_pushvalue(lua, index);
  const bool is_known = lua_pcall(lua, 1, 1, 0) == 0 && lua_isnumber(lua, -1) != 0;
  const int count = is_known ? static_cast<int>(lua_tointeger(lua, -1)) : kAllResponseArguments;
  lua_pop(lua, 1);
  return std::min(count, kAllResponseArguments);
}

}  // namespace

ScriptThread::ScriptThread(Script& script, std::uint32_t rank, const net::Endpoint& address)
    : state_(script, 1 + rank), address_(address), mistakes_(script) {
  lua_State* const lua = state_.lua();
  push_thread_object(lua, *this);
  pop_into_member(lua, "thread");
  for (const char* name : {"request", "response", "delay", "connection"}) push(lua, name);
  lua_newtable(lua);
  set_functions(lua, nullptr, {{"__index", find_in_lower_case}});
}

void ScriptThread::initialize() {
  lua_State* const lua = state_.lua();
  const Script& script = state_.script();
  const Interpreter::Running running(state_, Callback::kInit);
  lua_newtable(lua);
  int index = 0;
  push(lua, script.target.settings.url.text());
  lua_rawseti(lua, -2, index);
  for (const std::string& argument : script.settings.arguments) {
    push(lua, argument);
    lua_rawseti(lua, -2, ++index);
  }
  state_.call_member("init", 1, 0);
  is_initialized_ = true;
  Usage::stop_observing(lua);

  is_static_ = !state_.defines("request");
  has_delay_ = state_.defines("delay");
  has_response_ = push_member(lua, LUA_GLOBALSINDEX, "response") == LUA_TFUNCTION;
  first_response_ = lua_topointer(lua, kFirstResponse);
  if (has_response_) response_arguments_ = count_parameters(state_, kFirstResponse);
  if (!is_static_) return;
  state_.call_member("request", 0, 1);
  pop_batch(static_batch_);
}

bool ScriptThread::static_batch_is_stale() {
  if (!is_static_ || (!has_response_ && !has_delay_)) return false;
  const Interpreter::Running running(state_, Callback::kRequest);
  state_.call_member("format", 0, 1);
  // The order of the headers is not fixed.
  std::string now(text_at(state_.lua(), -1));
  std::string before = static_batch_.bytes;
  lua_pop(state_.lua(), 1);
  std::ranges::sort(now);
  std::ranges::sort(before);
  return now != before;
}

void ScriptThread::set_address(const net::Endpoint& address) {
  if (is_initialized_) throw UsageError("thread.addr can be set only in setup() or init()");
  own_target_.emplace(target_at(state_.script(), address));
  address_ = address;
}

ScriptThread::ConnectionTable ScriptThread::add_connection() {
  lua_newtable(state_.lua());
  return ConnectionTable{luaL_ref(state_.lua(), LUA_REGISTRYINDEX)};
}

void ScriptThread::remove_connection(ConnectionTable connection) {
  luaL_unref(state_.lua(), LUA_REGISTRYINDEX, static_cast<int>(connection));
}

bool ScriptThread::push_callback(int name_slot, ConnectionTable connection) {
  lua_State* const lua = state_.lua();
  lua_pushvalue(lua, kConnectionName);
  lua_rawgeti(lua, LUA_REGISTRYINDEX, static_cast<int>(connection));
  lua_rawset(lua, WrkState::kWrk);
  // Each time, since a script may swap its callbacks as it goes.
  lua_pushvalue(lua, name_slot);
  lua_rawget(lua, LUA_GLOBALSINDEX);
  if (lua_isfunction(lua, -1)) return true;
  lua_pop(lua, 1);
  return false;
}

bool ScriptThread::request(ConnectionTable connection, Batch& batch) {
  const Interpreter::Running running(state_, Callback::kRequest);
  state_.named_steps.clear();
  if (push_callback(kRequestName, connection)) {
    state_.call(0, 1);
  } else {
    state_.call_member("request", 0, 1);
  }
  if (is_stopped_ && text_at(state_.lua(), -1).empty()) {
    lua_pop(state_.lua(), 1);
    return false;
  }
  pop_batch(batch);
  return true;
}

void ScriptThread::pop_batch(Batch& batch) {
  lua_State* const lua = state_.lua();
  const std::string_view bytes = text_at(lua, -1);
  if (bytes.empty()) [[unlikely]] {
    state_.script().fail(
        fmt::format("{}: request() returned {}, not a request", state_.place_of("request"),
                    lua_isstring(lua, -1) != 0 ? "an empty string" : luaL_typename(lua, -1)));
  }
  if (bytes != batch.bytes) {
    batch.bytes = bytes;
    parse(batch);
  }
  lua_pop(lua, 1);

  const std::vector<std::string_view>& named = state_.named_steps;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    batch.entries[i].step = named.empty()                  ? state_.default_step
                            : named.size() == batch.size() ? named[i]
                                                           : named.back();
  }
}

void ScriptThread::parse(Batch& batch) {
  Script& script = state_.script();
  try {
    split_requests(batch.bytes, batch.raw);
    if (batch.entries.size() < batch.size()) batch.entries.resize(batch.size());
    for (std::size_t i = 0; i < batch.size(); ++i) {
      Batch::Entry& entry = batch.entries[i];
      if (script.settings.sends_raw_bytes) {
        send_unchanged(batch.raw[i], entry.request);
        if (script.settings.basis.transcript != nullptr) entry.request.headers = fields_of(batch.raw[i]);
      } else {
        translate(batch.raw[i], script.target.settings.url, entry.request, entry.decoded_body);
      }
      mistakes_.check(batch.raw[i]);
    }
  } catch (const InvalidRequest& error) {
    script.fail(
        fmt::format("{}: the request is not valid HTTP: {}", state_.place_of("request"), error.what()));
  }
}

void ScriptThread::push_headers(const http::Headers& headers) {
  lua_State* const lua = state_.lua();
  lua_createtable(lua, 0, static_cast<int>(headers.size()));
  for (const auto [name, value] : headers) {
    push(lua, name);
    push(lua, value);
    lua_rawset(lua, -3);
  }
  if (!state_.script().target.settings.http2) return;
  lua_pushvalue(lua, kAnyCaseMetatable);
  lua_setmetatable(lua, -2);
}

const std::optional<std::string>& ScriptThread::response(ConnectionTable connection,
                                                         const ResponseCheck& answer,
                                                         const RawRequest& asked) {
  lua_State* const lua = state_.lua();
  const Interpreter::Running running(state_, Callback::kResponse);
  state_.failure.reset();
  if (!push_callback(kResponseName, connection)) return state_.failure;
  const int arguments =
      lua_topointer(lua, -1) == first_response_ ? response_arguments_ : kAllResponseArguments;
  if (arguments >= 1) lua_pushinteger(lua, answer.status());
  if (arguments >= 2) push_headers(answer.kept_headers());
  if (arguments >= 3) push(lua, answer.kept_body());
  if (arguments >= 4) push(lua, asked.bytes());
  state_.call(arguments, 0);
  return state_.failure;
}

Duration ScriptThread::delay(ConnectionTable connection) {
  constexpr double kLongestMilliseconds = 1e11;
  const Interpreter::Running running(state_, Callback::kDelay);
  if (!push_callback(kDelayName, connection)) return {};
  state_.call(0, 1);
  const double milliseconds = lua_tonumber(state_.lua(), -1);
  lua_pop(state_.lua(), 1);
  if (std::isnan(milliseconds)) return {};
  return std::chrono::milliseconds(
      static_cast<std::int64_t>(std::clamp(milliseconds, 0.0, kLongestMilliseconds)));
}

}  // namespace hello::load::script
