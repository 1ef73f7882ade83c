#include "workloads/replay/log_line.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <utility>

#include "base/iso_time.hpp"
#include "base/text.hpp"
#include "http/url.hpp"

namespace hello::load::replay {
namespace {

/// `31/Jan/2030:12:00:00 +0100`, ISO 8601, or a Unix time in seconds or a smaller unit.
std::optional<WallTime> parse_log_time(std::string_view text) {
  constexpr std::string_view kMonths = "JanFebMarAprMayJunJulAugSepOctNovDec";
  if (text.size() >= 20 && text[2] == '/' && text[6] == '/') {
    const std::size_t month = kMonths.find(text.substr(3, 3));
    if (month == std::string_view::npos || month % 3 != 0) return std::nullopt;
    return parse_iso_time(
        fmt::format("{}-{:02}-{}T{}", text.substr(7, 4), month / 3 + 1, text.substr(0, 2), text.substr(12)));
  }
  std::optional<double> seconds = to_double(text);
  if (!seconds) return parse_iso_time(text);
  while (*seconds > 1e11) *seconds /= 1000;
  if (*seconds < 1e8 || *seconds > 7e9) return std::nullopt;
  return WallTime(std::chrono::microseconds(std::llround(*seconds * 1e6)));
}

/// A client that took the server for a proxy sent a whole URL, of which only the path is kept.
std::string target_from(std::string_view written) {
  const std::string_view origin = http::origin_in(written);
  written.remove_prefix(origin.size());
  if (written.starts_with('/')) return http::sendable_target(written);
  return origin.empty() ? "" : "/" + http::sendable_target(written);
}

void read_request_line(std::string_view request, LogLine& line) {
  line.method = take_until(request, ' ');
  line.target = target_from(request.substr(0, request.rfind(" HTTP/")));
}

/// Removes the text up to a closing quote, and undoes nginx's `\x22` and Apache's `\"` in it.
std::string take_quoted(std::string_view& text) {
  std::string plain;
  while (!text.empty() && text.front() != '"') {
    const std::size_t size = text.starts_with("\\x") ? 4 : text.front() == '\\' ? 2 : 1;
    const std::string_view piece = text.substr(0, size);
    piece.size() == 4 ? plain += http::percent_decoded(fmt::format("%{}", piece.substr(2)))
                      : plain += piece.back();
    text.remove_prefix(piece.size());
  }
  take_until(text, '"');
  return plain;
}

std::optional<LogLine> with_status(LogLine line, std::string_view status) {
  const std::optional<std::uint64_t> number = to_unsigned(status);
  if (!number || *number > 999) return std::nullopt;
  line.status = static_cast<int>(*number);
  return line;
}

std::optional<LogLine> parse_common_line(std::string_view text) {
  std::optional<WallTime> time;
  // A prefix of syslog's, or an IPv6 address, may have brackets too.
  while (!time && !text.empty()) {
    take_until(text, '[');
    time = parse_log_time(take_until(text, ']'));
  }
  if (!time) return std::nullopt;
  LogLine line{*time};
  take_until(text, '"');
  read_request_line(take_quoted(text), line);
  text = trim(text);
  return with_status(std::move(line), text.substr(0, text.find_first_of(" \t")));
}

/// The first string or number at one of `pointers`.
std::string first_of(simdjson::dom::element object, std::initializer_list<std::string_view> pointers) {
  for (const std::string_view pointer : pointers) {
    const auto found = object.at_pointer(pointer);
    if (std::string_view text; found.get(text) == simdjson::SUCCESS && !text.empty() && text != "-")
      return std::string(text);
    if (double number = 0; found.get(number) == simdjson::SUCCESS) return fmt::format("{}", number);
  }
  return {};
}

/// Both servers write bytes into a JSON log in ways that JSON forbids: raw, or as `\xE9`.
std::string with_bytes_percent_encoded(std::string_view text) {
  std::string mended;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, text.front() == '\\' ? 2 : 1);
    mended += piece == "\\x"                                      ? "%"
              : static_cast<unsigned char>(piece.front()) >= 0x80 ? http::sendable_target(piece)
                                                                  : std::string(piece);
    text.remove_prefix(piece.size());
  }
  return mended;
}

/// No standard names the members. These are nginx's variables, and what Caddy, Traefik, Envoy and the usual
/// recipes for Apache write.
std::optional<LogLine> parse_json_line(std::string_view text) {
  thread_local simdjson::dom::parser parser;
  simdjson::dom::element object;
  if (parser.parse(text.data(), text.size()).get(object) != simdjson::SUCCESS &&
      parser.parse(with_bytes_percent_encoded(text)).get(object) != simdjson::SUCCESS) {
    return std::nullopt;
  }
  const std::optional<WallTime> time =
      parse_log_time(first_of(object, {"/msec", "/StartUTC", "/start_time", "/time_iso8601", "/time_local",
                                       "/time", "/timestamp", "/@timestamp", "/ts"}));
  if (!time) return std::nullopt;
  LogLine line{*time};
  const std::string request = first_of(object, {"/request"});
  read_request_line(request, line);
  if (line.target.empty()) {
    line.method = first_of(object, {"/request_method", "/method", "/request/method", "/RequestMethod"});
    const std::string path = first_of(
        object, {"/request_uri", "/uri", "/request/uri", "/path", "/url", "/RequestPath", "/request"});
    if (path.empty()) return std::nullopt;
    line.target = target_from(path);
    if (!line.target.empty() && line.method.empty()) return std::nullopt;
    const std::string query = first_of(object, {"/args", "/query_string", "/query"});
    if (!line.target.empty() && http::path_of(line.target) == line.target)
      http::add_query(line.target, http::sendable_target(query.substr(query.starts_with('?') ? 1 : 0)));
  }
  return with_status(std::move(line),
                     first_of(object, {"/status", "/status_code", "/response_code", "/DownstreamStatus"}));
}

bool is_id(std::string_view word) {
  const auto is_made_of = [&](std::string_view letters) {
    return word.find_first_not_of(letters) == std::string_view::npos;
  };
  const auto digits = static_cast<std::size_t>(std::ranges::count_if(word, is_digit));
  if (digits == 0) return false;
  if (digits == word.size() || (word.size() >= 8 && is_made_of("0123456789abcdefABCDEF-"))) return true;
  // A random token has capitals or many digits, and a title such as `top-10-hats-of-2030` has dashes.
  const bool has_capitals = word.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") != std::string_view::npos;
  return word.size() >= 8 &&
         (2 * digits >= word.size() ||
          (word.size() >= 16 && (has_capitals || word.find('-') == std::string_view::npos)));
}

}  // namespace

std::optional<LogLine> parse_log_line(std::string_view line) {
  return line.starts_with('{') ? parse_json_line(line) : parse_common_line(line);
}

std::string shape_of(std::string_view path) {
  std::string shape;
  for (char before = 0; !path.empty();) {
    const std::string_view word = path.substr(0, path.find_first_of("/.;="));
    const std::string_view after = path.substr(word.size(), 1);
    // The numbers of `/1.2/` and `jquery-3.7.1.js` are a version.
    const bool is_version =
        word.size() < 3 &&
        (before == '.' || (after == "." && path.size() > word.size() + 1 && is_digit(path[word.size() + 1])));
    shape.append(is_id(word) && !is_version ? "{id}" : word).append(after);
    before = after.empty() ? '\0' : after.front();
    path.remove_prefix(word.size() + after.size());
  }
  return shape;
}

}  // namespace hello::load::replay
