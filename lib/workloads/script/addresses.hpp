#pragma once

#include "workloads/script/script.hpp"

struct lua_State;

// Addresses as a script sees them: `wrk.lookup`, `wrk.connect`, `wrk.addrs` and `thread.addr`.

namespace hello::load::script {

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
