// The examples in the manual, as commands to run and output to expect. docs/architecture.adoc gives the rules
// for writing one.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hello::e2e {

struct ShownCommand {
  int line = 0;  ///< Where it starts in its page, counted from 1.
  std::string text;
  std::vector<std::string> output;
};

/// What one page tells its reader to save and to type.
struct Transcript {
  std::map<std::string, std::string> files;  ///< From the name to the content.
  std::vector<ShownCommand> commands;
};

/// Commands come from the `[source,console]` blocks, and files from the source blocks that have a title.
Transcript read_transcript(std::string_view page);

/// The first of the `shown` lines that `printed` does not have in that order. Measured figures may differ,
/// and `printed` may have more lines.
std::optional<std::string> first_missing_line(const std::vector<std::string>& shown,
                                              std::string_view printed);

}  // namespace hello::e2e
