#pragma once

struct lua_State;

namespace hello::load::script {

/// Adds the function `format` to the `wrk` table, which is on top of the stack.
void add_format(lua_State* lua);

}  // namespace hello::load::script
