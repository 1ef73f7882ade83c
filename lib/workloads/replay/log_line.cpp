#include "workloads/replay/log_line.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <utility>

#include "base/iso_time.hpp"
#include "base/regex.hpp"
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

/// Stands for the `%` of a byte that a JSON log had raw, until the text around it has been escaped.
constexpr std::string_view kByteMark = "\uffff";

/// `also` are characters that the server has decoded, and that would mean something else in a target.
std::string encoded_again(std::string_view text, std::string_view also = "") {
  if (also.empty() && text.find(kByteMark) == std::string_view::npos) return std::string(text);
  std::string encoded;
  while (!text.empty()) {
    const bool is_mark = text.starts_with(kByteMark);
    encoded += is_mark                                             ? "%"
               : also.find(text.front()) != std::string_view::npos ? http::form_encoded(text.substr(0, 1))
                                                                   : std::string(1, text.front());
    text.remove_prefix(is_mark ? kByteMark.size() : 1);
  }
  return encoded;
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
std::string with_bytes_marked(std::string_view text) {
  std::string mended;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, text.front() == '\\' ? 2 : 1);
    const auto byte = static_cast<unsigned char>(piece.front());
    mended += piece == "\\x" ? std::string(kByteMark)
              : byte >= 0x80 ? fmt::format("{}{:02X}", kByteMark, byte)
                             : std::string(piece);
    text.remove_prefix(piece.size());
  }
  return mended;
}

/// The target of a line that has no whole request line, or nothing if it has no path.
std::optional<std::string> json_target(simdjson::dom::element object) {
  const std::initializer_list<std::string_view> query_members = {"/args", "/query_string", "/query"};
  std::string query = encoded_again(first_of(object, query_members));
  if (query.starts_with('?')) query.erase(0, 1);
  std::string path = first_of(object, {"/request_uri"});
  std::string_view decoded;
  if (path.empty()) {
    path = first_of(object, {"/uri", "/path"});
    // nginx's `$uri` and Apache's `%U` are decoded, and have the query apart. Other logs give these names to
    // the target as it was sent, which is validly encoded.
    const bool has_query_apart =
        std::ranges::any_of(query_members,
                            [&](std::string_view member) {
                              return object.at_pointer(member).error() == simdjson::SUCCESS;
                            }) &&
        (query.empty() || !encoded_again(path).ends_with("?" + query));
    static const Regex kNeverSent("^[^?]*(#|%([^[:xdigit:]]|.[^[:xdigit:]]|.?$))");
    if (has_query_apart || (path.find_first_of("%#") != std::string::npos && kNeverSent.occurs_in(path)))
      decoded = "%?#";
  }
  if (path.empty()) path = first_of(object, {"/request/uri", "/url", "/RequestPath", "/request"});
  if (path.empty()) return std::nullopt;
  std::string target = target_from(encoded_again(path, decoded));
  if (!target.empty() && http::path_of(target) == target)
    http::add_query(target, http::sendable_target(query));
  return target;
}

/// No standard names the members. These are nginx's variables, and what Caddy, Traefik, Envoy and the usual
/// recipes for Apache write.
std::optional<LogLine> parse_json_line(std::string_view text) {
  thread_local simdjson::dom::parser parser;
  simdjson::dom::element object;
  if (parser.parse(text.data(), text.size()).get(object) != simdjson::SUCCESS &&
      parser.parse(with_bytes_marked(text)).get(object) != simdjson::SUCCESS) {
    return std::nullopt;
  }
  const std::optional<WallTime> time =
      parse_log_time(first_of(object, {"/msec", "/StartUTC", "/start_time", "/time_iso8601", "/time_local",
                                       "/time", "/timestamp", "/@timestamp", "/ts"}));
  if (!time) return std::nullopt;
  LogLine line{*time};
  read_request_line(encoded_again(first_of(object, {"/request"})), line);
  if (line.target.empty()) {
    line.method = first_of(object, {"/request_method", "/method", "/request/method", "/RequestMethod"});
    const std::optional<std::string> target = json_target(object);
    if (!target || (!target->empty() && line.method.empty())) return std::nullopt;
    line.target = *target;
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
