#include "results/result_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "base/descriptor.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/transcode.hpp"
#include "json/document.hpp"
#include "results/result_json.hpp"

namespace hello::stats {
namespace {

constexpr int kDeepest = 16;

/// A fault of the file, as opposed to an error that a visitor throws. It does not yet name the file.
struct UnreadableResult : UsageError {
  using UsageError::UsageError;
};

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

bool is_line_end(char c) {
  return c == '\n' || c == '\r';
}

Extent measure_object(std::string_view text) {
  Extent extent;
  // Unless it is pretty-printed, an object that its line does not close is cut off.
  const std::size_t first = text.find_first_not_of(" \t", 1);
  const bool spans_lines = first != std::string_view::npos && is_line_end(text[first]);
  std::size_t string_start = 0;  // Zero outside a string.
  int depth = 0;
  for (std::size_t& at = extent.size; at < text.size() && !extent.closed && !extent.too_deep; ++at) {
    const char c = text[at];
    if (is_line_end(c) && (string_start != 0 || !spans_lines)) break;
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

/// Finds the results in a text that arrives in pieces.
class Scanner {
 public:
  explicit Scanner(const ResultVisitor& visit) : visit_(visit) {}

  /// Returns how much of `text` it is done with. The rest must start the next piece.
  std::size_t scan(std::string_view text, bool is_last) {
    // An object that is all there is gets the errors of a result, even if it does not look like one.
    const std::size_t whole_size = is_first_ && is_last ? trim(text).size() : 0;
    is_first_ = false;
    std::size_t at = text.find('{');
    while (at != std::string_view::npos) {
      const std::string_view rest = text.substr(at);
      const Extent extent = measure_object(rest);
      if (!is_last && extent.size == rest.size()) break;
      if (extent.result_members >= 2 || whole_size == extent.size) visit_(read(text, at, extent));
      // A stray brace in a log must not swallow the lines after it.
      const std::size_t first_line = std::min(extent.size, rest.substr(0, extent.size).find_first_of("\r\n"));
      at = text.find('{', at + (extent.closed ? extent.size : first_line));
    }
    if (is_last && !found_) throw UnreadableResult("it holds no result; `performance --json=FILE` saves one");
    lines_ += std::ranges::count(text.substr(0, at), '\n');
    return std::min(at, text.size());
  }

 private:
  Result read(std::string_view text, std::size_t at, const Extent& extent) {
    found_ = true;
    const auto unreadable = [&](std::size_t line_in_result, std::string_view problem) {
      const auto before = static_cast<std::size_t>(lines_ + std::ranges::count(text.substr(0, at), '\n'));
      return UnreadableResult(fmt::format("line {}: {}", before + line_in_result, problem));
    };
    try {
      return read_object(text.substr(at), extent);
    } catch (const json::Error& error) {
      throw unreadable(error.line, error.detail);
    } catch (const UsageError& error) {
      throw unreadable(1, error.what());
    }
  }

  const ResultVisitor& visit_;
  std::ptrdiff_t lines_ = 0;  ///< In the earlier pieces.
  bool is_first_ = true;
  bool found_ = false;
};

/// Reads a file piece by piece, up to the limit of its size.
class PieceReader {
 public:
  explicit PieceReader(const std::string& path) : file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (!file_) throw UnreadableResult("cannot read it: " + errno_text(errno));
  }

  /// Appends about `size` bytes. Returns false at the end of the file.
  bool append_to(std::string& text, std::size_t size) {
    char block[16 * kKiB];
    for (const std::size_t start = text.size(); text.size() - start < size;) {
      const ssize_t got = ::read(file_.get(), block, sizeof block);
      if (got == 0) return false;
      if (got < 0 && errno == EINTR) continue;
      if (got < 0) throw UnreadableResult("cannot read it: " + errno_text(errno));
      text.append(block, got);
      total_ += got;
      if (total_ > kLargestResultFile)
        throw UnreadableResult("it is larger than the limit of " + format_size(kLargestResultFile));
    }
    return true;
  }

 private:
  Descriptor file_;
  std::size_t total_ = 0;
};

std::string as_utf8(const std::string& bytes) {
  try {
    std::string converted;
    return std::string(to_utf8(bytes, {}, converted));
  } catch (const UsageError& error) {
    throw UnreadableResult(error.what());
  }
}

void scan_file(const std::string& path, const ResultVisitor& visit) {
  PieceReader reader(path);
  std::string text;
  bool more = reader.append_to(text, kMiB);
  // UTF-16 and UTF-32, whose marks start so, are converted as a whole.
  // clang 19 miscompiles a search for these bytes.
  if (more && (text[0] == '\xff' || text[0] == '\xfe' || text[0] == '\0'))
    more = reader.append_to(text, SIZE_MAX);
  text = as_utf8(text);
  for (Scanner scanner(visit);; more = reader.append_to(text, std::max(kMiB, text.size()))) {
    text.erase(0, scanner.scan(text, !more));
    if (!more) return;
  }
}

}  // namespace

std::vector<Result> find_results(std::string_view text) {
  std::vector<Result> results;
  const ResultVisitor keep = [&](Result result) { results.push_back(std::move(result)); };
  Scanner(keep).scan(text, true);
  return results;
}

void for_each_result(const std::string& path, const ResultVisitor& visit) {
  try {
    scan_file(path == "-" ? "/dev/stdin" : path, visit);
  } catch (const UnreadableResult& error) {
    throw UsageError(fmt::format("{}: {}", path == "-" ? "standard input" : printable(path), error.what()));
  }
}

std::vector<Result> read_results(const std::string& path) {
  std::vector<Result> results;
  for_each_result(path, [&](Result result) { results.push_back(std::move(result)); });
  return results;
}

}  // namespace hello::stats
