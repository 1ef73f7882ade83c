#pragma once

#include "workloads/common/kind.hpp"
#include "workloads/http/response_check.hpp"

// The flags that several workloads take, and what they spell out.

namespace hello::load {

/// An HTTP method in its usual spelling.
std::string parse_method(std::string_view text);
/// Refuses `@FILE`, which curl reads as that file's content.
std::string parse_body(std::string_view text);
inline StatusSet parse_statuses(std::string_view text) {
  return StatusSet(text);
}

inline constexpr Switch kCookies{
    {"cookies", "Keep each user's cookies, and send them back.", "", Option::kRecorded}};
inline constexpr Switch kFollowRedirects{
    {"follow_redirects", "Follow up to 10 redirects, timed as one request.", "", Option::kRecorded, 'L'}};
inline constexpr Switch kCompressed{
    {"compressed", "Ask for gzip, br or zstd, and check and count the decoded body.", "", Option::kRecorded}};
inline constexpr Flag<parse_method> kMethod{
    {"method", "Default: GET, or POST with a body.", "", Option::kRecorded, 'M'}};
inline constexpr Flag<size_in<0, 16 * kMiB>> kPayloadSize{
    {"payload_size", "Size of each generated body, up to 16MiB. Default: 2000; for publish, one small event.",
     "", Option::kRecorded}};
inline constexpr Flag<parse_body> kBody{{"body", "The request's body."}};
inline constexpr TextFlag kBodyFile{
    {"body_file", "File to send, unchanged, as the body. - is standard input."}};
inline constexpr Flag<parse_statuses> kExpectStatus{
    {"expect_status", "The valid statuses, like 200, 2xx or 200,404.", "2xx", Option::kRecorded}};
inline constexpr TextFlag kExpectBodyContains{
    {"expect_body_contains", "Text that a valid body holds.", "", Option::kRepeatable | Option::kRecorded}};
inline constexpr TextFlag kExpectBodyFile{
    {"expect_body_file", "File that a valid body equals, byte for byte.", "", Option::kFile | Option::kOnce}};
inline constexpr Flag<count_in<1, 1'000'000'000'000'000>> kExpectMessages{
    {"expect_messages", "How many messages a valid stream has. Default: one or more.", "",
     Option::kRecorded}};

/// `own`, with the flags for the client, the method and the status.
std::vector<Option> http_flags(std::vector<Option> own);
/// The same, with the flags that give a body and those that check one.
std::vector<Option> http_and_body_flags(std::vector<Option> own = {});

/// `--body` or `--body_file`.
struct GivenBody {
  explicit GivenBody(Planning& planning);

  /// The result points into `bytes`.
  http::Body view() const { return bytes ? http::Body(*bytes) : http::Body(); }
  /// The Content-Type that it has by default. Empty if there is no body.
  std::string_view content_type() const;

  std::optional<std::string> bytes;
  std::string file;  ///< Where they came from, if from a file.
};

/// The `--expect` flags.
struct GivenChecks {
  explicit GivenChecks(Planning& planning);

  /// The result points into `body`.
  Expectation expectation() const;
  bool checks_body() const { return body || !texts.empty(); }

  StatusSet statuses;
  std::vector<std::string> texts;
  std::optional<std::string> body;
};

/// Refuses `--in_flight` for streams over HTTP/1.1, where each would hold up those behind it.
void check_room_for_streams(const Planning& planning);

}  // namespace hello::load
