#pragma once

struct lua_State;

namespace hello::load::script {

/// Has `require`, `dofile`, `loadfile` and `io` tell `note_file_read` of the files that they read. Outside a
/// study it changes nothing.
void note_reads(lua_State* lua);

}  // namespace hello::load::script
