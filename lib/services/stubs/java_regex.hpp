#pragma once

#include <string>

#include "base/regex.hpp"

namespace hello::server::stubs {

/// Compiles a mapping's regular expression, which was written for Java. Throws a UsageError for one that RE2
/// refuses, or would take with another meaning.
Regex java_regex(const std::string& pattern);

}  // namespace hello::server::stubs
