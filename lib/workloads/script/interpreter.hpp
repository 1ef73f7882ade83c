#pragma once

#include <set>

#include "workloads/script/script.hpp"

struct lua_State;

namespace hello::load::script {

/// One Lua state, with the standard libraries, in which a script's code runs watched and protected. One
/// thread uses it at a time.
class Interpreter {
 public:
  /// While it exists, the watchdog counts the state as running `callback`.
  class Running {
   public:
    Running(Interpreter& interpreter, Callback callback) : activity_(interpreter.activity_) {
      activity_.begin(callback);
    }
    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;
    ~Running() { activity_.end(); }

   private:
    Watchdog::Activity& activity_;
  };

  /// The stack's first slot is taken. `state` is its number for the watchdog.
  Interpreter(Script& script, std::size_t state);
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter() { close(); }

  lua_State* lua() const { return lua_; }
  Script& script() const { return script_; }
  Callback running() const { return activity_.callback(); }

  // Both throw a ScriptError that names the file and line.
  void run_top_level();
  /// As `lua_call`, while a `Running` exists.
  void call(int arguments, int results);

  bool defines(std::string_view function) const;
  /// `file:line` of the global function of that name, or else the file alone.
  std::string place_of(std::string_view function) const;

  /// Runs the finalizers, which closes the files that the script left open. The state is gone afterwards.
  void close();

 private:
  static int read_environment(lua_State* lua);
  static int refuse_exit(lua_State* lua);
  /// Raises an error that the script cannot catch for good.
  int stop_script(lua_State* lua, std::string_view why);
  void interrupt();
  [[noreturn]] void fail_call();

  Script& script_;
  const std::size_t number_;
  Watchdog::Activity& activity_;
  lua_State* lua_;
  bool is_stopped_ = false;
  std::set<const char*> environment_read_;
};

}  // namespace hello::load::script
