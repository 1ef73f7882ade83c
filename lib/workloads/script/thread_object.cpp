#include "workloads/script/script_thread.hpp"

#include <fmt/format.h>

#include "workloads/lua/lua_stack.hpp"

namespace hello::load::script {
namespace {

constexpr const char* kThreadType = "wrk.thread";
constexpr int kDeepestTable = 100;

struct ThreadObject {
  ScriptThread* thread;
};

ScriptThread& thread_argument(lua_State* lua) {
  return *object_argument<ThreadObject>(lua, 1, kThreadType).thread;
}

/// Pushes onto `to` a copy of the value at `index` of `from`, which may be the same stack. Throws a
/// UsageError.
void copy_value(lua_State* from, int index, lua_State* to, int depth = 0) {
  if (depth > kDeepestTable || lua_checkstack(from, 6) == 0 || lua_checkstack(to, 6) == 0)
    throw UsageError("a table that holds itself, or is nested over 100 deep, cannot pass between threads");
  switch (lua_type(from, index)) {
    case LUA_TNIL:
      return lua_pushnil(to);
    case LUA_TBOOLEAN:
      return lua_pushboolean(to, lua_toboolean(from, index));
    case LUA_TNUMBER:
      return push(to, lua_tonumber(from, index));
    case LUA_TSTRING:
      return push(to, text_at(from, index));
    case LUA_TTABLE:
      break;
    default:
      throw UsageError(fmt::format("a {} cannot pass between threads", luaL_typename(from, index)));
  }
  lua_newtable(to);
  const int copy = lua_gettop(to);
  for (lua_pushnil(from); lua_next(from, index) != 0; lua_pop(from, 1)) {
    const int value = lua_gettop(from);
    copy_value(from, value - 1, to, depth + 1);
    copy_value(from, value, to, depth + 1);
    lua_rawset(to, copy);
  }
}

/// Runs `action` on the thread of the first argument, and turns its exception into a Lua error.
template <typename Action>
int with_thread(lua_State* lua, const Action& action) {
  ScriptThread& thread = thread_argument(lua);
  lua_State* const own = thread.state().lua();
  const int height = lua_gettop(own);
  std::string failure;
  try {
    return action(thread, own);
  } catch (const std::runtime_error& error) {
    failure = error.what();
  }
  lua_settop(own, height);
  return raise_error(lua, failure);
}

int get_global(lua_State* lua) {
  return with_thread(lua, [lua](ScriptThread&, lua_State* own) {
    push_member(own, LUA_GLOBALSINDEX, text_argument(lua, 2));
    const int value = lua_gettop(own);
    copy_value(own, value, lua);
    lua_remove(own, value);
    return 1;
  });
}

int set_global(lua_State* lua) {
  lua_settop(lua, 3);
  return with_thread(lua, [lua](ScriptThread&, lua_State* own) {
    push(own, text_argument(lua, 2));
    copy_value(lua, 3, own);
    lua_rawset(own, LUA_GLOBALSINDEX);
    return 0;
  });
}

int stop_thread(lua_State* lua) {
  thread_argument(lua).stop();
  return 0;
}

int read_thread_member(lua_State* lua) {
  const std::string_view name = text_argument(lua, 2);
  if (name == "get") lua_pushcfunction(lua, get_global);
  if (name == "set") lua_pushcfunction(lua, set_global);
  if (name == "stop") lua_pushcfunction(lua, stop_thread);
  if (name == "addr") push_address(lua, thread_argument(lua).address());
  return 1;  // As in wrk, any other member is its own name.
}

int write_member(lua_State* lua) {
  return with_thread(lua, [lua](ScriptThread& thread, lua_State*) {
    const std::string_view name = text_argument(lua, 2);
    if (name != "addr")
      throw UsageError(fmt::format("a thread has no member '{0}'; write thread:set(\"{0}\", value)", name));
    thread.set_address(address_argument(lua, 3));
    return 0;
  });
}

}  // namespace

void push_thread_object(lua_State* lua, ScriptThread& thread) {
  push_object(lua, ThreadObject{&thread}, kThreadType,
              {{"__index", read_thread_member}, {"__newindex", write_member}});
}

}  // namespace hello::load::script
