#include "workloads/script/usage.hpp"

#include <unordered_set>

#include "workloads/lua/lua_stack.hpp"

namespace hello::load::script {
namespace {

constexpr const char* kStopListening = "wrk.stop_listening";

/// Has LuaJIT show each function that it compiles, and returns a function that ends this. The numbers of the
/// instructions differ between releases, so they are taken from a sample.
constexpr std::string_view kListen = R"(
  local note = ...
  local util, attach, band, rshift = require("jit.util"), jit.attach, bit.band, bit.rshift

  local function sample() return global.member, note end
  local function operation_at(position) return band(util.funcbc(sample, position), 0xff) end
  local read_global, read_member, read_outer = operation_at(1), operation_at(2), operation_at(3)

  local function scan(code)
    local variable
    for position = 1, util.funcinfo(code).bytecodes - 1 do
      local instruction = util.funcbc(code, position)
      local operation, operand = band(instruction, 0xff), rshift(instruction, 16)
      if operation == read_member then
        local member = "." .. util.funck(code, -1 - band(operand, 0xff))
        note(member)
        if variable then note(variable .. member) end
      end
      variable = operation == read_global and util.funck(code, -1 - operand)
          or operation == read_outer and util.funcuvname(code, operand)
      if variable then note(variable) end
    end
  end

  attach(scan, "bc")
  return function() attach(scan) end
)";

struct TopLevel {
  const void* function = nullptr;
  std::unordered_set<const void*> called;
  std::vector<std::string> uncalled_locals;
};

/// A hook has no argument of its own.
thread_local TopLevel top_level;

void follow_calls(lua_State* lua, lua_Debug* event) {
  const int height = lua_gettop(lua);
  lua_getinfo(lua, "f", event);
  const void* const function = lua_topointer(lua, -1);
  if (top_level.function == nullptr) top_level.function = function;
  if (event->event == LUA_HOOKCALL) {
    top_level.called.insert(function);
  } else if (function == top_level.function) {
    for (int i = 1; const char* name = lua_getlocal(lua, event, i); ++i) {
      if (lua_isfunction(lua, -1) && !top_level.called.contains(lua_topointer(lua, -1)))
        top_level.uncalled_locals.emplace_back(name);
      lua_pop(lua, 1);
    }
  }
  lua_settop(lua, height);
}

}  // namespace

void Usage::observe(lua_State* lua, const std::function<void()>& run_top_level) {
  luaL_loadbuffer(lua, kListen.data(), kListen.size(), "=wrk");
  lua_pushlightuserdata(lua, this);
  lua_pushcclosure(lua, note_read, 1);
  // Without jit.util this leaves a message in place of the function, and nothing is known to be read.
  lua_pcall(lua, 1, 1, 0);
  lua_setfield(lua, LUA_REGISTRYINDEX, kStopListening);

  top_level = {};
  lua_sethook(lua, follow_calls, LUA_MASKCALL | LUA_MASKRET, 0);
  run_top_level();
  if (lua_gethook(lua) == follow_calls) lua_sethook(lua, nullptr, 0, 0);
  uncalled_locals_ = std::move(top_level.uncalled_locals);
}

void Usage::stop_observing(lua_State* lua) {
  const int height = lua_gettop(lua);
  if (lua::push_member(lua, LUA_REGISTRYINDEX, kStopListening) == LUA_TFUNCTION) lua_pcall(lua, 0, 0, 0);
  lua_settop(lua, height);
}

int Usage::note_read(lua_State* lua) {
  lua::context_of<Usage>(lua).read_names_.emplace(lua::text_at(lua, 1));
  return 0;
}

}  // namespace hello::load::script
