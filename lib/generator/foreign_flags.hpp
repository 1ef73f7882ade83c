#pragma once

#include "cli/command_line.hpp"

namespace hello::load {

/// The spellings of wrk, wrk2, go-wrk and curl, so that their command lines work as pasted.
ForeignFlags foreign_flags();

}  // namespace hello::load
