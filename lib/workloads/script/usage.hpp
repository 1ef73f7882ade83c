#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

struct lua_State;

namespace hello::load::script {

/// What a script and its modules use, as one Lua state tells while it compiles and runs them.
class Usage {
 public:
  /// Calls `run_top_level`, and goes on noting what the state compiles until `stop_observing`.
  void observe(lua_State* lua, const std::function<void()>& run_top_level);
  /// Does nothing to a state that is not observed.
  static void stop_observing(lua_State* lua);

  /// Whether any code reads `name`: a global or an outer function's local, `wrk.name`, or `.name` for a
  /// member of any table.
  bool reads(std::string_view name) const { return read_names_.contains(name); }

  /// The names of the top level's local functions that it did not call itself.
  const std::vector<std::string>& uncalled_locals() const { return uncalled_locals_; }

 private:
  static int note_read(lua_State* lua);

  std::set<std::string, std::less<>> read_names_;
  std::vector<std::string> uncalled_locals_;
};

}  // namespace hello::load::script
