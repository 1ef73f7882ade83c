#pragma once

#include <initializer_list>
#include <lua.hpp>
#include <new>
#include <string_view>
#include <type_traits>

// Short forms of Lua's C interface. Tables are read and written raw, so none of a script's code runs here.

namespace hello::load::lua {

inline void push(lua_State* lua, std::string_view text) {
  lua_pushlstring(lua, text.data(), text.size());
}

inline void push(lua_State* lua, double number) {
  lua_pushnumber(lua, number);
}

/// The string at `index`, or the number, which turns into a string. Empty for any other value.
inline std::string_view text_at(lua_State* lua, int index) {
  std::size_t size = 0;
  const char* text = lua_tolstring(lua, index, &size);
  return {text, size};
}

/// The same for a function's argument. Raises a Lua error for any other value.
inline std::string_view text_argument(lua_State* lua, int index) {
  std::size_t size = 0;
  const char* text = luaL_checklstring(lua, index, &size);
  return {text, size};
}

/// Pushes a member of the table at `table`, which is no index from the top, and returns its type.
inline int push_member(lua_State* lua, int table, std::string_view name) {
  push(lua, name);
  lua_rawget(lua, table);
  return lua_type(lua, -1);
}

/// Pops a value into a member of the table below it.
inline void pop_into_member(lua_State* lua, std::string_view name) {
  push(lua, name);
  lua_insert(lua, -2);
  lua_rawset(lua, -3);
}

/// Sets a member of the table on top.
template <typename Value>
void set_member(lua_State* lua, std::string_view name, const Value& value) {
  push(lua, value);
  pop_into_member(lua, name);
}

/// Gives the table on top functions that find `context` with `context_of`.
inline void set_functions(lua_State* lua, void* context, std::initializer_list<luaL_Reg> functions) {
  for (const luaL_Reg& function : functions) {
    lua_pushlightuserdata(lua, context);
    lua_pushcclosure(lua, function.func, 1);
    pop_into_member(lua, function.name);
  }
}

template <typename Context>
Context& context_of(lua_State* lua) {
  return *static_cast<Context*>(lua_touserdata(lua, lua_upvalueindex(1)));
}

/// Pushes a copy of `value` as an object of the Lua type `type`, whose metatable is `metamethods`.
template <typename Value>
void push_object(lua_State* lua, const Value& value, const char* type,
                 std::initializer_list<luaL_Reg> metamethods) {
  static_assert(std::is_trivially_destructible_v<Value>);
  new (lua_newuserdata(lua, sizeof(Value))) Value(value);
  if (luaL_newmetatable(lua, type) != 0) set_functions(lua, nullptr, metamethods);
  lua_setmetatable(lua, -2);
}

/// Raises a Lua error unless the argument is such an object.
template <typename Value>
Value& object_argument(lua_State* lua, int index, const char* type) {
  return *static_cast<Value*>(luaL_checkudata(lua, index, type));
}

/// Raises a Lua error, with the line of the script that made the call.
inline int raise_error(lua_State* lua, std::string_view message) {
  luaL_where(lua, 1);
  push(lua, message);
  lua_concat(lua, 2);
  return lua_error(lua);
}

}  // namespace hello::load::lua
