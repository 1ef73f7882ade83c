#pragma once

#include "workloads/script/interpreter.hpp"

namespace hello::load::script {

/// Calls the script's `done` with wrk's view of `result`, if it has one. Throws a ScriptError.
void call_done(Interpreter& main, const stats::Result& result);

}  // namespace hello::load::script
