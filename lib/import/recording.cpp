#include "import/recording.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/secrets.hpp"

namespace hello::load::import {
namespace {

constexpr std::size_t kLargestInlineFile = 16 * kKiB;

/// The first group of `pattern` in `text`, if it matches.
std::optional<std::string> first_group(std::string_view text, const RE2& pattern) {
  std::string group;
  if (!RE2::PartialMatch(re2::StringPiece(text.data(), text.size()), pattern, &group)) return std::nullopt;
  return group;
}

}  // namespace

std::string_view value_of(const NameValues& fields, std::string_view name) {
  const auto found =
      std::ranges::find_if(fields, [&](const auto& field) { return iequals(field.first, name); });
  return found == fields.end() ? std::string_view() : found->second;
}

bool is_text(const std::string& bytes) {
  return is_utf8(bytes) && bytes.find('\0') == std::string::npos;
}

bool looks_misread(const std::string& text) {
  static const RE2 kSigns(R"([\x{80}-\x{9f}\x{fffd}])");
  return RE2::PartialMatch(text, kSigns);
}

http::Url url_as_sent(std::string_view text) {
  http::Url url = http::parse_url(text);
  const std::size_t scheme_end = text.find("://");
  if (scheme_end < text.find_first_of("/?")) text.remove_prefix(scheme_end + 3);
  text.remove_prefix(std::min(text.size(), text.find_first_of("/?#")));
  url.target = http::resolve_url(url, std::string("http://host").append(text)).target;
  return url;
}

std::string describe(const RecordedRequest& request) {
  const std::string& target = request.url.target;
  return request.method + " " + without_secrets(target.substr(0, target.find_first_of("?;")));
}

void Recording::leave_out(const std::string& reason, std::string what) {
  left_out[reason].push_back(std::move(what));
}

std::vector<Part> read_multipart(std::string_view content_type, std::string_view body) {
  static const RE2 kBoundary(R"re((?i)^multipart/form-data.*boundary="?([^";]+))re");
  static const RE2 kName(R"re((?i)[; ]name="([^"]*)")re");
  static const RE2 kFilename(R"re((?i)filename="(?:[^"]*[/\\])?([^"]*)")re");
  static const RE2 kType(R"re((?im)^content-type: *([^\r\n]*))re");
  const std::optional<std::string> boundary = first_group(content_type, kBoundary);
  if (!boundary || !body.starts_with("--" + *boundary)) return {};
  body.remove_prefix(boundary->size() + 2);
  // Copying a command can turn CRLF into LF.
  const std::string line_end = body.starts_with('\r') ? "\r\n" : "\n";
  const std::string delimiter = line_end + "--" + *boundary;
  std::vector<Part> parts;
  while (!body.starts_with("--")) {
    const std::size_t head_size = body.find(line_end + line_end);
    const std::size_t end = body.find(delimiter);
    if (end == std::string_view::npos || head_size > end) return {};
    const std::string_view head = body.substr(0, head_size);
    const std::optional<std::string> name = first_group(head, kName);
    if (!name) return {};
    const std::size_t start = std::min(end, head_size + 2 * line_end.size());
    Part& part = parts.emplace_back(Part{.name = *name,
                                         .value = std::string(body.substr(start, end - start)),
                                         .filename = first_group(head, kFilename),
                                         .content_type = first_group(head, kType).value_or("")});
    if (part.filename > "" && (part.value.empty() || part.value.size() > kLargestInlineFile ||
                               !is_text(part.value) || looks_misread(part.value))) {
      part.file = *std::exchange(part.filename, std::nullopt);
      part.value.clear();
    }
    body.remove_prefix(end + delimiter.size());
  }
  return parts;
}

}  // namespace hello::load::import
