#include "support/transcript.hpp"

#include <regex>
#include <stdexcept>

#include "base/text.hpp"

namespace hello::e2e {
namespace {

void add_console_line(std::vector<ShownCommand>& commands, std::string_view line, int number) {
  if (line.starts_with("$ ")) {
    commands.push_back({.line = number, .text = std::string(line.substr(2))});
  } else if (commands.empty()) {
    throw std::runtime_error("line " + std::to_string(number) + " shows output before any command");
  } else if (commands.back().text.ends_with('\\')) {
    commands.back().text.append("\n").append(line);
  } else {
    commands.back().output.emplace_back(line);
  }
}

/// A line without what depends on the machine: figures with a unit, the number that starts a table's cell
/// unless it is 0, the widths of columns, and a verdict's remark about a busy machine.
std::string stable_part(std::string_view line) {
  static const std::regex kRemark("; the generator was paused .*");
  static const std::regex kFigure(R"([-+]?\b\d[\d,.]*( m?s\b| [KMG]iB| Mbps| threads?|%|/s))");
  static const std::regex kCell(R"(  (?!0( |$))\d[\d,.]*)");
  static const std::regex kBlanks(" +");
  std::string text = std::regex_replace(std::string(line), kRemark, "");
  text = std::regex_replace(std::regex_replace(text, kFigure, "#"), kCell, " #");
  return std::string(trim(std::regex_replace(text, kBlanks, " ")));
}

bool fits(std::string_view shown, std::string_view printed) {
  return shown.ends_with("...") ? printed.starts_with(shown.substr(0, shown.size() - 3)) : printed == shown;
}

}  // namespace

Transcript read_transcript(std::string_view page) {
  Transcript transcript;
  std::string_view previous;
  for (int number = 1; !page.empty(); ++number) {
    const std::string_view line = take_until(page, '\n');
    if (line.starts_with("[source,") && page.starts_with("----\n")) {
      take_until(page, '\n');
      for (number += 2; !page.empty(); ++number) {
        const std::string_view content = take_until(page, '\n');
        if (content == "----") break;
        if (line == "[source,console]") {
          add_console_line(transcript.commands, content, number);
        } else if (previous.starts_with('.')) {
          transcript.files[std::string(previous.substr(1))].append(content).append("\n");
        }
      }
    }
    previous = line;
  }
  return transcript;
}

std::optional<std::string> first_missing_line(const std::vector<std::string>& shown,
                                              std::string_view printed) {
  for (const std::string& line : shown) {
    const std::string wanted = stable_part(line);
    bool found = wanted.empty() || wanted == "...";
    while (!found && !printed.empty()) found = fits(wanted, stable_part(take_until(printed, '\n')));
    if (!found) return line;
  }
  return std::nullopt;
}

}  // namespace hello::e2e
