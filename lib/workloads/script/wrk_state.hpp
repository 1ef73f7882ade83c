#pragma once

#include <optional>

#include "workloads/script/interpreter.hpp"

namespace hello::load::script {

/// A Lua state that has the `wrk` table, and has run the script's top level.
class WrkState : public Interpreter {
 public:
  /// Where the table is on the stack, for good.
  static constexpr int kWrk = 2;

  /// Throws a ScriptError.
  WrkState(Script& shared, std::size_t state);

  /// Calls `wrk[name]` with the arguments on top of the stack, while a `Running` exists. A script may have
  /// replaced that member.
  void call_member(std::string_view name, int arguments, int results);

  /// What `wrk.step` has named outside `request`, for the requests that name no step.
  std::string_view default_step;
  /// What it has named inside `request`, in order. The caller of that clears it.
  std::vector<std::string_view> named_steps;
  /// The first reason given to `wrk.fail`. The caller of `response` clears it.
  std::optional<std::string> failure;
};

}  // namespace hello::load::script
