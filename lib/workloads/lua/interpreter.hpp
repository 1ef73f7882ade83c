#pragma once

#include <set>

#include "workloads/lua/program.hpp"

struct lua_State;

namespace hello::load::lua {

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
  Interpreter(Program& program, std::size_t state);
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter() { close(); }

  lua_State* lua() const { return lua_; }
  Program& program() const { return program_; }
  Callback running() const { return activity_.callback(); }

  // Both throw a ScriptError that names the file and line.
  void run_top_level(int results = 0);
  /// As `lua_call`, while a `Running` exists.
  void call(int arguments, int results);

  /// `message` after the file and line that `thread` has come to, unless it names them already.
  std::string located(lua_State* thread, std::string_view message) const;
  /// Raises an error that the script cannot catch for good.
  int stop_script(lua_State* lua, std::string_view why);
  bool is_stopped() const { return is_stopped_; }
  /// Lets code run again after the script has been stopped, to clean up.
  void recover();

  bool defines(std::string_view function) const;
  /// `file:line` of the global function of that name, or else the file alone.
  std::string place_of(std::string_view function) const;

  /// Runs the finalizers, which closes the files that the script left open. The state is gone afterwards.
  void close();

 private:
  static int read_environment(lua_State* lua);
  static int refuse_exit(lua_State* lua);
  void interrupt();
  [[noreturn]] void fail_call();

  Program& program_;
  const std::size_t number_;
  Watchdog::Activity& activity_;
  lua_State* lua_;
  bool is_stopped_ = false;
  std::set<const char*> environment_read_;
};

}  // namespace hello::load::lua
