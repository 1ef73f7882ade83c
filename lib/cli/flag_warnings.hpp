#pragma once

#include <optional>
#include <string>
#include <string_view>

// Warnings about flags that are valid, but probably not what was meant.

namespace hello {

/// Prints a line on standard error, unless this process has printed the same one before.
void print_warning(const std::string& message);

/// A warning if the duration `text` has no unit, so that it means seconds, and is a number that people type
/// as milliseconds. Those are the numbers from 100 up, apart from whole minutes such as 300 and 3600.
std::optional<std::string> milliseconds_warning(std::string_view flag, std::string_view text);

}  // namespace hello
