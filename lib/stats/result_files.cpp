#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "stats/result_json.hpp"

namespace hello::stats {
namespace {

constexpr int kDeepest = 16;

/// How far the JSON object at the start of a text reaches, found without building it.
struct Extent {
  std::size_t size = 0;
  bool closed = false;
  bool too_deep = false;
  int result_members = 0;  ///< How many of its own members have names that mark a result.
};

bool marks_a_result(std::string_view name) {
  return name == "format" || name == "complete" || name == "checked" || name == "requests" ||
         name == "latency_ms";
}

Extent measure_object(std::string_view text) {
  Extent extent;
  // Unless it is pretty-printed, an object that its line does not close is cut off.
  const std::size_t first = text.find_first_not_of(" \t", 1);
  const bool spans_lines = first != std::string_view::npos && text[first] == '\n';
  std::size_t string_start = 0;  // Zero outside a string.
  int depth = 0;
  for (std::size_t& at = extent.size; at < text.size() && !extent.closed && !extent.too_deep; ++at) {
    const char c = text[at];
    if (c == '\n' && (string_start != 0 || !spans_lines)) break;
    if (string_start == 0) {
      if (c == '"') string_start = at + 1;
      if (c == '{' || c == '[') extent.too_deep = ++depth > kDeepest;
      if (c == '}' || c == ']') extent.closed = --depth == 0;
    } else if (c == '\\' && at + 1 < text.size()) {
      ++at;
    } else if (c == '"') {
      if (depth == 1 && marks_a_result(text.substr(string_start, at - string_start))) ++extent.result_members;
      string_start = 0;
    }
  }
  return extent;
}

Result read_object(std::string_view text, const Extent& extent) {
  if (extent.too_deep)
    throw UsageError(fmt::format("the result nests deeper than the limit of {}", kDeepest));
  if (!extent.closed) throw UsageError("the result is cut off");
  return from_json(text.substr(0, extent.size));
}

}  // namespace

std::vector<Result> find_results(std::string_view text) {
  std::vector<Result> results;
  const std::size_t whole_size = trim(text).size();
  for (std::size_t at = text.find('{'); at != std::string_view::npos;) {
    const std::string_view rest = text.substr(at);
    const Extent extent = measure_object(rest);
    const bool is_result = extent.result_members >= 2 || whole_size == extent.size;
    try {
      if (is_result) results.push_back(read_object(rest, extent));
    } catch (const UsageError& error) {
      throw UsageError(
          fmt::format("line {}: {}", std::ranges::count(text.substr(0, at), '\n') + 1, error.what()));
    }
    // A stray brace in a log must not swallow the lines after it.
    const std::size_t first_line = std::min(extent.size, rest.substr(0, extent.size).find('\n'));
    at = text.find('{', at + (extent.closed ? extent.size : first_line));
  }
  if (results.empty()) throw UsageError("it holds no result; `performance --json=FILE` saves one");
  return results;
}

std::vector<Result> read_results(const std::string& path) {
  const std::string text = read_text_file(path == "-" ? "/dev/stdin" : path, kLargestResultFile);
  try {
    return find_results(text);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", path == "-" ? "standard input" : printable(path), error.what()));
  }
}

}  // namespace hello::stats
