#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hello::load::import {

/// A shell's `$NAME` stands in a word as this mark, the name, and the mark again. Unlike `${`, it passes
/// unchanged through a URL, a form and JSON.
inline constexpr std::string_view kVariableMark = "~shell~";
/// Follows the name of a variable whose value curl percent-encodes.
inline constexpr char kEncodedVariable = '.';

struct ShellWord {
  std::string text;
  std::size_t line = 0;
};

using ShellCommand = std::vector<ShellWord>;

enum class Shell { kBash, kCmd, kPowerShell };

/// The one whose way of quoting `text` shows.
Shell shell_of(std::string_view text);

/// Splits text into commands and words as bash does, or as browsers quote them for Windows' cmd. What
/// a command's output is piped or redirected to is dropped. Throws a UsageError, which begins with the line,
/// for an open quote and for whatever would have to be run.
std::vector<ShellCommand> split_commands(std::string_view text);

}  // namespace hello::load::import
