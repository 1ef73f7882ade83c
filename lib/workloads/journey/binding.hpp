#pragma once

#include <stdexcept>

#include "workloads/journey/player.hpp"

namespace hello::load::journey {

/// A function for Lua that `context_of` finds a JourneyThread in. A mistake in its use stops the run, even
/// inside a `pcall`, and a Rejection fails the round.
template <int (*Function)(lua_State*, JourneyThread&)>
int bound(lua_State* lua) {
  auto& thread = lua::context_of<JourneyThread>(lua);
  if (thread.player != nullptr && thread.player->is_done_for()) return thread.player->abandon(lua);
  try {
    return Function(lua, thread);
  } catch (Rejection& rejection) {
    if (thread.player != nullptr) return thread.player->reject(lua, std::move(rejection.failure));
    lua::push(lua, "expected " + rejection.failure.mismatch.expected);
  } catch (const std::runtime_error& error) {
    lua::push(lua, error.what());
  }
  return thread.stop_script(lua, lua::text_at(lua, -1));
}

/// The user whose code is running. Throws a UsageError at the top level.
inline Player& current_player(const JourneyThread& thread) {
  if (thread.player == nullptr)
    throw UsageError("this is for a user to do, in a function such as setup or round");
  return *thread.player;
}

/// A string or a number. `usage` is the error for anything else.
inline std::string_view text_or_refuse(lua_State* lua, int index, const char* usage) {
  if (lua_isstring(lua, index) == 0)
    throw UsageError(std::string(usage) + ", and not " + luaL_typename(lua, index));
  return lua::text_at(lua, index);
}

/// Pushes what a pointer, the argument at `index`, leads to in `text`. Throws a Rejection if that is not
/// JSON.
int push_json_of(lua_State* lua, std::string_view text, int index);

/// Pushes the metatable `type`, whose `__index` has `methods`.
inline void push_type(JourneyThread& thread, const char* type, std::initializer_list<luaL_Reg> methods) {
  luaL_newmetatable(thread.lua(), type);
  lua_newtable(thread.lua());
  lua::set_functions(thread.lua(), &thread, methods);
  lua::pop_into_member(thread.lua(), "__index");
}

}  // namespace hello::load::journey
