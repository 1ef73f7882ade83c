#pragma once

#include <optional>

#include "workloads/lua/interpreter.hpp"
#include "workloads/script/script.hpp"

namespace hello::load::script {

/// A Lua state that has the `wrk` table, and has run the script's top level.
class WrkState : public Interpreter {
 public:
  /// Where the table is on the stack, for good.
  static constexpr int kWrk = 2;

  /// Throws a ScriptError.
  WrkState(Script& shared, std::size_t state);

  Script& script() const { return static_cast<Script&>(program()); }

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

/// Calls the script's `done` with wrk's view of `result`, if it has one. Throws a ScriptError.
void call_done(WrkState& main, const stats::Result& result);

/// Adds the function `format` to the `wrk` table, which is on top of the stack.
void add_format(lua_State* lua);

// Addresses as a script sees them: `wrk.lookup`, `wrk.connect`, `wrk.addrs` and `thread.addr`.

/// Adds `lookup` and `connect` to the `wrk` table, which is on top of the stack.
void add_address_functions(lua_State* lua, Script& script);

void push_address(lua_State* lua, const net::Endpoint& address);
/// Pushes an array.
void push_addresses(lua_State* lua, const std::vector<net::Endpoint>& addresses);
/// Raises a Lua error unless the argument is an address.
net::Endpoint address_argument(lua_State* lua, int index);

/// Those of the target's addresses that take a connection, or all of them if none does. Blocks.
std::vector<net::Endpoint> answering_addresses(const http::Target& target);

/// The target, with all its connections going to `address`. Throws a UsageError unless the user named that
/// address, as the target's or as an allowed origin's.
http::Target target_at(const Script& script, const net::Endpoint& address);

}  // namespace hello::load::script
