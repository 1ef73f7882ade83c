#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// The syntax of one line of a flag file.

namespace hello {

/// A `#` starts a comment at the start of a line, or when it stands between blanks outside quotes.
std::string_view without_comment(std::string_view line);

/// The line cut at the blanks that stand outside quotes.
std::vector<std::string_view> words_outside_quotes(std::string_view line);

/// The line as one or two arguments: `--flag=value`, `--flag = "value"`, `--flag value` or an operand.
std::pair<std::string, std::optional<std::string>> split_flag_line(std::string_view line);

}  // namespace hello
