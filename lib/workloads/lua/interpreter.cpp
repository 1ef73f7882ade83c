#include "workloads/lua/interpreter.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "base/files.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "workloads/lua/lua_stack.hpp"

namespace hello::load::lua {
namespace {

constexpr const char* kNotingReaders = R"lua(
  local note, type, package = ..., type, package
  for owner, names in pairs{[_G] = {"dofile", "loadfile"}, [io] = {"open", "lines", "input"}} do
    for _, name in ipairs(names) do
      local read = owner[name]
      owner[name] = function(...)
        local path, mode = ...
        local writes = name == "open" and type(mode) == "string" and mode:find("[wa]")
        if type(path) == "string" and not writes then note(path) end
        return read(...)
      end
    end
  end
  -- A searcher that returns nothing leaves the loading to the next.
  table.insert(package.loaders, 2, function(name)
    local path = package.searchpath(name, package.path) or package.searchpath(name, package.cpath)
    if path then note(path) end
  end)
)lua";

int note_path(lua_State* lua) {
  note_file_read(lua_tostring(lua, 1));
  return 0;
}

/// Has `require`, `dofile`, `loadfile` and `io` tell `note_file_read` of the files that they read. Outside a
/// study it changes nothing.
void note_reads(lua_State* lua) {
  if (!logs_files_read()) return;
  luaL_loadstring(lua, kNotingReaders);
  lua_pushcfunction(lua, note_path);
  lua_call(lua, 1, 0);
}

constexpr int kErrorHandler = 1;
constexpr const char* kOwner = "hello.interpreter";

lua_State* new_state() {
  lua_State* lua = luaL_newstate();
  if (lua == nullptr) throw StartError("there is no memory for a Lua state");
  return lua;
}

/// Pushes the script as a function, or else the error. LuaJIT trusts bytecode, so only text is taken.
bool compile(lua_State* lua, const Source& source) {
  return luaL_loadbufferx(lua, source.text.data(), source.text.size(), ("@" + source.file).c_str(), "t") == 0;
}

/// `file:line` of the script's innermost frame, or nothing if a tail call has replaced them all.
std::string current_place(lua_State* lua, const std::string& file) {
  lua_Debug frame{};
  for (int level = 0; lua_getstack(lua, level, &frame) != 0; ++level) {
    lua_getinfo(lua, "Sl", &frame);
    if (frame.currentline > 0 && frame.source == "@" + file)
      return fmt::format("{}:{}", frame.short_src, frame.currentline);
  }
  return {};
}

/// Puts the script's file and line before an error that lacks them, as one from `assert` or a module does.
int locate_error(lua_State* lua) {
  luaL_callmeta(lua, 1, "__tostring");
  const std::string message = lua_isstring(lua, -1) != 0
                                  ? std::string(text_at(lua, -1))
                                  : fmt::format("an error of type {} was raised", luaL_typename(lua, 1));
  const auto& interpreter = context_of<Interpreter>(lua);
  std::string place = current_place(lua, interpreter.program().source.file);
  if (place.empty()) {
    std::string_view name = name_of(interpreter.running());
    place = interpreter.place_of(take_until(name, '('));
  }
  const bool has_place = message.starts_with(place.substr(0, place.rfind(':')) + ":");
  push(lua, has_place ? message : fmt::format("{}: {}", place, message));
  return 1;
}

/// Lets `require` find a module beside the script, after all the places where wrk looks.
void search_script_folder(lua_State* lua, const std::string& file) {
  const std::string folder = std::filesystem::path(file).parent_path();
  if (folder.empty()) return;
  push_member(lua, LUA_GLOBALSINDEX, "package");
  push_member(lua, lua_gettop(lua), "path");
  push(lua, fmt::format(";{}/?.lua", folder));
  lua_concat(lua, 2);
  pop_into_member(lua, "path");
  lua_pop(lua, 1);
}

/// Stands in for `require`, its upvalue. Older releases of LuaSocket and cjson left a global, which scripts
/// use.
int require_leaving_global(lua_State* lua) {
  const std::string_view name = text_argument(lua, 1);
  lua_pushvalue(lua, lua_upvalueindex(1));
  lua_pushvalue(lua, 1);
  lua_call(lua, 1, 1);
  const int module = lua_gettop(lua);
  if ((name == "socket" || name == "cjson") && push_member(lua, LUA_GLOBALSINDEX, name) == LUA_TNIL) {
    push(lua, name);
    lua_pushvalue(lua, module);
    lua_rawset(lua, LUA_GLOBALSINDEX);
  }
  lua_settop(lua, module);
  return 1;
}

}  // namespace

void check_syntax(const Source& source, std::string_view advice) {
  const std::unique_ptr<lua_State, decltype(&lua_close)> lua(new_state(), lua_close);
  if (!compile(lua.get(), source))
    throw UsageError(fmt::format("{}; {}", printable(text_at(lua.get(), -1)), advice));
}

Interpreter::Interpreter(Program& program, std::size_t state)
    : program_(program), number_(state), activity_(program.watchdog.activity(state)), lua_(new_state()) {
  luaL_openlibs(lua_);
  note_reads(lua_);
  // Compiled code cannot be interrupted, and only our own programs may end the process to stop it.
  if (!owns_process()) luaJIT_setmode(lua_, 0, LUAJIT_MODE_ENGINE | LUAJIT_MODE_OFF);
  lua_settop(lua_, 0);
  lua_pushlightuserdata(lua_, this);
  lua_setfield(lua_, LUA_REGISTRYINDEX, kOwner);
  lua_pushlightuserdata(lua_, this);
  lua_pushcclosure(lua_, locate_error, 1);
  push_member(lua_, LUA_GLOBALSINDEX, "os");
  set_functions(lua_, this, {{"exit", refuse_exit}, {"getenv", read_environment}});
  lua_pop(lua_, 1);
  lua_getglobal(lua_, "require");
  lua_pushcclosure(lua_, require_leaving_global, 1);
  lua_setglobal(lua_, "require");
  search_script_folder(lua_, program.source.file);
  program.watchdog.set_interrupter(state, [this] { interrupt(); });
}

int Interpreter::read_environment(lua_State* lua) {
  const char* name = luaL_checkstring(lua, 1);
  const char* value = std::getenv(name);
  if (logs_files_read()) note_file_read(std::string(kVariablePrefix) + name);
  auto& interpreter = context_of<Interpreter>(lua);
  // A script may ask in each request, so the lock that all threads share is taken only once.
  if (value != nullptr && interpreter.environment_read_.insert(value).second)
    interpreter.program_.note_secret(value);
  lua_pushstring(lua, value);
  return 1;
}

int Interpreter::refuse_exit(lua_State* lua) {
  return context_of<Interpreter>(lua).stop_script(lua, "os.exit was called");
}

int Interpreter::stop_script(lua_State* lua, std::string_view why) {
  is_stopped_ = true;
  push(lua, program_.note_error(located(lua, why)));
  return lua_error(lua);
}

/// Setting a hook is the one thing that another thread may do to a running state.
void Interpreter::interrupt() {
  const auto at_each_instruction = [](lua_State* lua, lua_Debug*) {
    push_member(lua, LUA_REGISTRYINDEX, kOwner);
    auto& interpreter = *static_cast<Interpreter*>(lua_touserdata(lua, -1));
    interpreter.stop_script(lua, interpreter.program_.watchdog.complaint());
  };
  lua_sethook(lua_, at_each_instruction, LUA_MASKCOUNT, 1);
}

void Interpreter::run_top_level(int results) {
  const Running running(*this, Callback::kTopLevel);
  if (!compile(lua_, program_.source)) fail_call();
  call(0, results);
}

std::string Interpreter::located(lua_State* thread, std::string_view message) const {
  const std::string& file = program_.source.file;
  std::string place = current_place(thread, file);
  if (place.empty()) place = file;
  const bool has_place = message.starts_with(place.substr(0, place.rfind(':')) + ":");
  return has_place ? std::string(message) : fmt::format("{}: {}", place, message);
}

void Interpreter::recover() {
  lua_sethook(lua_, nullptr, 0, 0);
  is_stopped_ = false;
}

void Interpreter::call(int arguments, int results) {
  if (lua_pcall(lua_, arguments, results, kErrorHandler) != 0 || is_stopped_) [[unlikely]]
    fail_call();
}

void Interpreter::fail_call() {
  if (is_stopped_) throw ScriptError(program_.first_error());
  std::string_view message = text_at(lua_, -1);
  // `require` goes on to list each file that it tried.
  if (const std::size_t list = message.find(":\n\tno field"); list != std::string_view::npos)
    message = message.substr(0, list);
  program_.fail(message.empty() ? program_.source.file + ": an error was raised" : std::string(message));
}

bool Interpreter::defines(std::string_view function) const {
  const bool is_function = push_member(lua_, LUA_GLOBALSINDEX, function) == LUA_TFUNCTION;
  lua_pop(lua_, 1);
  return is_function;
}

std::string Interpreter::place_of(std::string_view function) const {
  if (!defines(function)) return program_.source.file;
  push_member(lua_, LUA_GLOBALSINDEX, function);
  lua_Debug definition{};
  lua_getinfo(lua_, ">S", &definition);
  if (definition.linedefined <= 0) return program_.source.file;
  return fmt::format("{}:{}", definition.short_src, definition.linedefined);
}

void Interpreter::close() {
  if (lua_ == nullptr) return;
  program_.watchdog.set_interrupter(number_, {});
  const Running running(*this, Callback::kFinalizer);
  lua_close(lua_);
  lua_ = nullptr;
}

}  // namespace hello::load::lua
