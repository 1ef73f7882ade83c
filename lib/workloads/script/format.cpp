#include "workloads/script/wrk_state.hpp"

#include <charconv>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/text.hpp"
#include "workloads/lua/lua_stack.hpp"

// `wrk.format(method, path, headers, body)`. Most scripts spend most of their time in it, so it makes only
// one Lua string, and keeps the names that it looks up as upvalues.

namespace hello::load::script {
namespace {

/// The first four upvalues are the names in `wrk` of the arguments with the same numbers.
enum Slot : std::uint8_t { kMethod = 1, kPath, kHeaders, kBody, kHost, kContentLength, kWrk };

void push_upvalue(lua_State* lua, int slot) {
  lua_pushvalue(lua, lua_upvalueindex(slot));
}

void push_default(lua_State* lua, int argument) {
  push_upvalue(lua, argument);
  lua_gettable(lua, lua_upvalueindex(kWrk));
}

/// Appends a value as `tostring` would give it, and leaves the value itself as it is.
void append(std::string& out, lua_State* lua, int index) {
  const int type = lua_type(lua, index);
  if (type == LUA_TSTRING) {
    out += text_at(lua, index);
    return;
  }
  constexpr double kLargestPlainNumber = 1e14;
  if (const double number = type == LUA_TNUMBER ? lua_tonumber(lua, index) : -1;
      !std::signbit(number) && number < kLargestPlainNumber && number == std::floor(number)) {
    char digits[20];
    out.append(digits, std::to_chars(digits, std::end(digits), static_cast<std::uint64_t>(number)).ptr);
    return;
  }
  // A `__tostring` may call `wrk.format`, which would write over `out`.
  std::string so_far = std::move(out);
  push_member(lua, LUA_REGISTRYINDEX, "wrk.tostring");
  lua_pushvalue(lua, index);
  lua_call(lua, 1, 1);
  out = std::move(so_far += text_at(lua, -1));
  lua_pop(lua, 1);
}

/// As in wrk, the caller's own table gains Host and Content-Length.
void complete_headers(lua_State* lua) {
  push_upvalue(lua, kHost);
  lua_gettable(lua, kHeaders);
  if (lua_toboolean(lua, -1) == 0) {
    push_default(lua, kHeaders);
    push_upvalue(lua, kHost);
    push_upvalue(lua, kHost);
    lua_gettable(lua, -3);
    lua_settable(lua, kHeaders);
  }
  push_upvalue(lua, kContentLength);
  if (lua_toboolean(lua, kBody) != 0) {
    push(lua, static_cast<double>(text_argument(lua, kBody).size()));
  } else {
    lua_pushnil(lua);
  }
  lua_settable(lua, kHeaders);
  lua_settop(lua, kBody);
}

int format(lua_State* lua) {
  lua_settop(lua, kBody);
  for (int argument = kMethod; argument <= kBody; ++argument) {
    if (lua_toboolean(lua, argument) != 0) continue;
    push_default(lua, argument);
    lua_replace(lua, argument);
  }
  luaL_checktype(lua, kHeaders, LUA_TTABLE);
  complete_headers(lua);

  thread_local std::string buffer;
  std::string& out = buffer;
  out.clear();
  append(out, lua, kMethod);
  out += ' ';
  append(out, lua, kPath);
  out += " HTTP/1.1\r\n";
  std::size_t length_at = 0;
  bool has_own_framing = false;
  for (lua_pushnil(lua); lua_next(lua, kHeaders) != 0; lua_pop(lua, 1)) {
    const std::size_t start = out.size();
    append(out, lua, kBody + 1);
    if (const std::string_view name = std::string_view(out).substr(start); name == "Content-Length") {
      length_at = start;
    } else if (iequals(name, "Transfer-Encoding") || iequals(name, "Content-Length")) {
      has_own_framing = true;
    }
    out += ": ";
    append(out, lua, kBody + 2);
    out += "\r\n";
  }
  // Servers refuse a body that is framed twice.
  if (has_own_framing && length_at != 0) out.erase(length_at, out.find('\n', length_at) + 1 - length_at);
  out += "\r\n";
  out += text_at(lua, kBody);
  push(lua, out);
  return 1;
}

}  // namespace

void add_format(lua_State* lua) {
  push_member(lua, LUA_GLOBALSINDEX, "tostring");
  lua_setfield(lua, LUA_REGISTRYINDEX, "wrk.tostring");
  const int wrk = lua_gettop(lua);
  for (const char* name : {"method", "path", "headers", "body", "Host", "Content-Length"}) push(lua, name);
  lua_pushvalue(lua, wrk);
  lua_pushcclosure(lua, format, kWrk);
  pop_into_member(lua, "format");
}

}  // namespace hello::load::script
