#pragma once

#include <map>
#include <string>
#include <string_view>

namespace hello::study {

/// One word for a POSIX shell, in quotes if it needs them.
std::string shell_word(std::string_view text);

/// Replaces each `{name}` in a shell command. A value stays text, inside quotes or out of them.
std::string fill_command(std::string_view command, const std::map<std::string, std::string>& values);

}  // namespace hello::study
