#include "workloads/common/input_file.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <filesystem>
#include <fstream>
#include <optional>
#include <set>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace hello::load {
namespace {

/// How much of a file the guess looks at.
constexpr std::size_t kExaminedSize = 256 * kKiB;

/// Removes a `//` or `/* */` comment from the front of `text`. False if none is there.
bool skip_json_comment(std::string_view& text) {
  if (!text.starts_with("//") && !text.starts_with("/*")) return false;
  const std::string_view end = text[1] == '/' ? "\n" : "*/";
  const std::size_t at = text.find(end, 2);
  text.remove_prefix(at == std::string_view::npos ? text.size() : at + end.size());
  return true;
}

/// The names of the members of the object with which `text` begins.
std::set<std::string_view> member_names(std::string_view text) {
  std::set<std::string_view> names;
  std::string_view last_string;
  for (int depth = 0; !text.empty();) {
    if (skip_json_comment(text)) continue;
    std::size_t size = 1;
    if (text[0] == '"') {
      while (size < text.size() && text[size] != '"') size += text[size] == '\\' ? 2 : 1;
      last_string = text.substr(1, size++ - 1);
    }
    if (text[0] == ':' && depth == 1) names.insert(last_string);
    if (text[0] == '{' || text[0] == '[') ++depth;
    if ((text[0] == '}' || text[0] == ']') && --depth == 0) break;
    text.remove_prefix(std::min(size, text.size()));
  }
  return names;
}

std::optional<FileKind> kind_of_object(std::string_view text) {
  const std::set<std::string_view> names = member_names(text);
  if (names.contains("started_at") && names.contains("format")) return FileKind::kResult;
  if (names.contains("steps") || names.contains("format")) return FileKind::kScenario;
  if (names.contains("log")) return FileKind::kHar;
  if (names.contains("url")) return FileKind::kTargets;
  return std::nullopt;
}

/// What `text` is, judged by how it begins or by the members of its first JSON object. It need not be whole
/// or well formed. Empty if it looks like none of them.
std::optional<FileKind> guess_file_kind(std::string_view text) {
  text = trim(text.substr(0, kExaminedSize));
  while (text.starts_with('#')) {
    take_until(text, '\n');
    text = trim(text);
  }
  std::string_view json = text;
  while (skip_json_comment(json)) json = trim(json);
  if (json.starts_with('{')) return kind_of_object(json);

  static const RE2 kCurl(R"(^(\$ +)?curl(\.exe)? +[^=\s])");
  static const RE2 kTarget(R"(^"?([A-Z]+[ \t]+)?(?i:https?://|/($|[^/*])))");
  static const RE2 kLua(
      R"(^(--(\s|\[|-)|wrk\.\w|(local|function)\s|require\b|[\w.]+\s*=\s*(function|require)\b))");
  static const RE2 kAssignment(R"(^[\w.]+\s*=)");
  const re2::StringPiece start(text.data(), text.size());
  if (RE2::PartialMatch(start, kCurl)) return FileKind::kCurl;
  if (RE2::PartialMatch(start, kTarget)) return FileKind::kTargets;
  const bool uses_wrk = text.find("wrk.") != std::string_view::npos;
  if (RE2::PartialMatch(start, kLua) ||
      (uses_wrk && (text.starts_with("--") || RE2::PartialMatch(start, kAssignment)))) {
    return FileKind::kScript;
  }
  return std::nullopt;
}

}  // namespace

void refuse_other_kind(const std::string& path, std::string_view text, FileKind expected) {
  const auto is_recording = [](FileKind kind) { return kind == FileKind::kHar || kind == FileKind::kCurl; };
  const std::optional<FileKind> kind = guess_file_kind(text);
  if (!kind || kind == expected || (is_recording(*kind) && is_recording(expected))) return;
  // In the order of FileKind.
  constexpr std::string_view kAdvice[] = {
      "a scenario; run it with --scenario={0}",
      "a list of targets; run it with --targets={0}",
      "a wrk script; run it with --script={0}",
      "a HAR file; make a scenario of it with 'performance import {0}'",
      "curl commands; make a scenario of them with 'performance import {0}'",
      "a saved result; show it with 'performance report {0}'",
  };
  const std::string advice(kAdvice[static_cast<std::size_t>(*kind)]);
  throw UsageError(fmt::format(fmt::runtime("'{0}' looks like " + advice), printable(path)));
}

std::string read_input_file(const std::string& path, FileKind expected, std::size_t limit) {
  std::string text;
  try {
    text = read_text_file(path, limit);
  } catch (const UsageError&) {
    // A HAR file is often past the limits of the other kinds.
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) throw;
    std::string start(kExaminedSize, ' ');
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    refuse_other_kind(path, start, expected);
    throw;
  }
  refuse_other_kind(path, text, expected);
  return text;
}

}  // namespace hello::load
