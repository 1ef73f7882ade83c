#include "workloads/common/request_flags.hpp"

#include <fmt/format.h>

#include "base/files.hpp"
#include "cli/secrets.hpp"
#include "cli/standard_input.hpp"
#include "notif/media_type.hpp"

namespace hello::load {
namespace {

constexpr std::size_t kLargestBodyFile = 1024 * kMiB;

}  // namespace

std::string parse_method(std::string_view text) {
  require(http::is_token(text),
          fmt::format("'{}' is not a method; write it like GET or POST", printable(text)));
  return std::string(http::usual_spelling(text));
}

std::string parse_body(std::string_view text) {
  if (!text.starts_with('@')) return std::string(text);
  throw UsageError(fmt::format("'@{0}' would be sent as that text; to send a file, write --body_file={0}",
                               printable(without_secrets(text.substr(1)))));
}

std::vector<Option> http_flags(std::vector<Option> own) {
  own.insert(own.end(), {kCookies, kFollowRedirects, kCompressed, kMethod, kExpectStatus});
  return own;
}

std::vector<Option> http_and_body_flags(std::vector<Option> own) {
  own.insert(own.end(), {kBody, kBodyFile, kExpectBodyContains, kExpectBodyFile});
  return http_flags(std::move(own));
}

GivenBody::GivenBody(Planning& planning)
    : bytes(planning.arguments.find(kBody)), file(planning.arguments[kBodyFile]) {
  planning.arguments.forbid_together(kBody, {kBodyFile}, "give one body");
  planning.arguments.forbid_together(kPayloadSize, {kBody, kBodyFile}, "a body is either generated or given");
  if (!file.empty()) {
    bytes = for_flag(kBodyFile.name, [&] {
      return file == "-" ? standard_input(kLargestBodyFile) : read_file(file, kLargestBodyFile);
    });
  }
  if (!bytes) return;
  planning.config["body_size"] = static_cast<std::int64_t>(bytes->size());
  add_body_secret(*bytes, planning.basis.secrets);
  planning.digest.add("body", *bytes);
}

std::string_view GivenBody::content_type() const {
  if (!bytes) return "";
  if (const auto encoding = notif::encoding_of_file(file)) return notif::MediaType{*encoding}.name();
  return file.empty() || to_lower(file).ends_with(".txt") ? "text/plain" : "application/octet-stream";
}

GivenChecks::GivenChecks(Planning& planning)
    : statuses(planning.arguments[kExpectStatus]), texts(planning.arguments.values(kExpectBodyContains)) {
  require(texts.size() <= Expectation::kMostTexts,
          fmt::format("--expect_body_contains may be given at most {} times", Expectation::kMostTexts));
  if (const auto path = planning.arguments.find(kExpectBodyFile)) {
    body = for_flag(kExpectBodyFile.name, [&] { return read_file(*path, kLargestBodyFile); });
    planning.digest.add("expected body", *body);
  }
}

Expectation GivenChecks::expectation() const {
  return {.statuses = statuses,
          .body = body ? std::optional(http::Body(*body)) : std::nullopt,
          .body_contains = texts};
}

void check_room_for_streams(const Planning& planning) {
  require(
      planning.load.in_flight == 1 || planning.client.http2,
      "--in_flight with streams needs --http2: over HTTP/1.1 a stream holds up those behind it, so use more "
      "connections");
}

}  // namespace hello::load
