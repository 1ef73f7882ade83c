#pragma once

#include <string>

namespace hello::http {

/// The time now, as a Date header has it.
std::string current_date();

}  // namespace hello::http
