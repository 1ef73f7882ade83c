#pragma once

#include <string>

#include "study/plan.hpp"

namespace hello::study {

/// The path of the running program.
std::string own_program();

/// The hello that was built or installed with this program. PATH is never searched, since GNU hello may be
/// there. Throws a StartError.
std::string find_hello();

/// Throws a UsageError with hello's own words if it does not know a flag.
void check_hello_flags(const std::string& hello, const Flags& flags);

/// Processor, cores, memory and system, in one line.
std::string describe_machine();

}  // namespace hello::study
