// Reads a targets file line by line. A plain list is vegeta's `http` format with the methods left out, so one
// reader serves both, and a line that starts with `{` is a target in its `json` format.

#include <fmt/format.h>

#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "json/document.hpp"
#include "workloads/targets/target_list.hpp"

namespace hello::load {
namespace {

constexpr json::Rules kTargetRules{
    .null_is_missing = true,
    .advice = "write one whole JSON object on each line, and a body in a file as @file"};

void read_headers(const json::Node& headers, WrittenTarget& target) {
  for (const json::Node& header : headers.members()) {
    if (!header) continue;
    for (const json::Node& value : header.is_array() ? header.elements() : std::vector{header})
      target.add_header(header.name(), trim(value.text()));
  }
}

/// One line of vegeta's JSON format. Throws a UsageError.
WrittenTarget read_json_target(std::string_view line, TargetList& list) {
  const json::Document document(line, kTargetRules);
  const json::Node object = document.root();
  object.allow_only({"method", "url", "header", "body"});
  WrittenTarget target;
  target.url = trim(object.require("url", R"("/")").text());
  if (const auto method = object.find("method")) {
    target.method = http::usual_spelling(method->text());
    if (!http::is_token(target.method)) method->refuse("write a method like GET or POST");
  }
  if (const auto headers = object.find("header")) read_headers(*headers, target);
  if (const auto encoded = object.find("body")) {
    std::optional<std::string> body = from_base64(encoded->text());
    if (!body) encoded->refuse("must be in base64");
    if (!body->empty()) target.body = list.keep_body(std::move(*body));
  }
  return target;
}

constexpr std::string_view kBlanks = " \t";

/// A spreadsheet puts quotes around a cell that holds a comma.
std::string_view unquoted(std::string_view text) {
  const bool is_quoted = text.size() >= 2 && text.front() == '"' && text.back() == '"';
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find_first_of(kBlanks));
  text = trim(text.substr(word.size()));
  return word;
}

bool is_url_or_path(std::string_view word) {
  const std::size_t colon = word.find(':');
  return word.starts_with('/') || (colon != std::string_view::npos && word.substr(colon).starts_with("://"));
}

bool is_method(std::string_view word) {
  return !word.empty() && http::usual_spelling(word).find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ-") ==
                              std::string_view::npos;
}

bool is_column_title(std::string_view line) {
  return std::ranges::any_of(std::array{"url", "urls", "path", "paths"},
                             [&](std::string_view title) { return iequals(line, title); });
}

/// `localhost:8080/path` would otherwise pass for a header.
bool is_url_without_scheme(std::string_view line) {
  take_until(line, ':');
  const std::size_t digits = line.find_first_not_of("0123456789");
  return digits != 0 && digits != std::string_view::npos && line[digits] == '/';
}

class TargetReader {
 public:
  explicit TargetReader(TargetList& list) : list_(list) {}

  /// The line to blame for the UsageError that `read` threw.
  std::size_t blamed_line() const { return blamed_line_; }

  void read(std::string_view text) {
    for (std::size_t number = 1; !text.empty(); ++number) {
      const std::string_view line = trim(take_until(text, '\n'));
      if (line.starts_with('#')) continue;
      const bool goes_on = open_ && !line.empty() && !begins_target(line);
      if (!goes_on) close_target();
      blamed_line_ = number;
      if (goes_on) {
        read_header_or_body(line);
      } else if (!line.empty()) {
        open_target(line);
      }
    }
    close_target();
  }

 private:
  static bool begins_target(std::string_view line) {
    line = unquoted(line);
    const std::string_view first = take_word(line);
    return first.starts_with('{') || (!first.starts_with('@') && is_url_or_path(first)) ||
           (is_method(first) && !line.empty() && !line.starts_with(':'));
  }

  void open_target(std::string_view line) {
    if (line.starts_with('{')) return list_.add(read_json_target(line, list_));
    line = unquoted(line);
    if (list_.targets().empty() && is_column_title(line)) return;
    if (line.starts_with('[')) throw UsageError("write one JSON object on each line, as jq -c '.[]' does");
    std::string_view word = take_word(line);
    if (word.starts_with('@') || word.ends_with(':')) {
      throw UsageError(
          "a header or a body must follow a line like 'POST /path' with no blank line between, and the body "
          "comes last");
    }
    WrittenTarget target;
    if (is_method(word) && !line.empty()) {
      target.method = http::usual_spelling(word);
      word = take_word(line);
    }
    target.url = word;
    if (line.starts_with("HTTP/")) take_word(line);
    if (is_url_or_path(word) && !line.empty() && !line.starts_with('#'))
      throw UsageError("something follows the URL; write one target on each line, and a space in it as %20");
    if (target.method.empty()) return list_.add(std::move(target));
    open_ = std::move(target);
    open_line_ = blamed_line_;
  }

  void read_header_or_body(std::string_view line) {
    if (line.starts_with('@')) {
      open_->body = list_.keep_body_file(std::string(trim(line.substr(1))));
      return close_target();
    }
    // The messages do not repeat the line, since it may hold a token.
    if (line.find(':') == std::string_view::npos || is_url_without_scheme(line)) {
      throw UsageError(
          "this is no header like 'Name: value', no body like '@file', and no target like 'GET /path'");
    }
    const std::string_view name = trim(take_until(line, ':'));
    if (trim(line).empty()) throw UsageError(fmt::format("the header {} has no value", printable(name, 40)));
    open_->add_header(name, trim(line));
  }

  void close_target() {
    if (!open_) return;
    blamed_line_ = open_line_;
    list_.add(std::move(*open_));
    open_.reset();
  }

  TargetList& list_;
  std::optional<WrittenTarget> open_;  ///< The target that headers and a body may still follow.
  std::size_t open_line_ = 0;
  std::size_t blamed_line_ = 0;
};

}  // namespace

std::unique_ptr<const TargetList> read_targets(std::string_view text, const std::string& file) {
  auto list = std::make_unique<TargetList>();
  TargetReader reader(*list);
  try {
    reader.read(text);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}, line {}: {}", printable(file), reader.blamed_line(), error.what()));
  }
  if (list->targets().empty())
    throw UsageError(fmt::format("{} has no targets; write a URL or a path on each line", printable(file)));
  return list;
}

}  // namespace hello::load
