#pragma once

struct lua_State;

namespace hello::load::script {

class ScriptThread;

/// Pushes what a script knows as a thread: `get`, `set`, `stop` and `addr`. Only the thread's own state and
/// the main state get one, and the main state runs only while no thread does, so it needs no lock.
void push_thread_object(lua_State* lua, ScriptThread& thread);

}  // namespace hello::load::script
