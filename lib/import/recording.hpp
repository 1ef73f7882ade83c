#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "http/url.hpp"

// `performance import`: a HAR file or curl commands are read into a Recording, `select_requests` drops what
// does not belong in a load test, and `write_scenario` writes the rest. Nothing here runs a command, opens a
// connection, or reads a file that a recording names.

namespace hello::load::import {

/// A shorter value could turn up elsewhere by chance, so it is not looked for.
inline constexpr std::size_t kShortestDistinctValue = 8;

using NameValues = std::vector<std::pair<std::string, std::string>>;

/// The first value of that name, in any letter case, or empty.
std::string_view value_of(const NameValues& fields, std::string_view name);

/// Whether it is UTF-8 without a NUL, so that a scenario can hold it.
bool is_text(const std::string& bytes);

/// Whether it has the characters that a browser shows for bytes which are not UTF-8.
bool looks_misread(const std::string& text);

/// A field of a multipart body.
struct Part {
  std::string name;
  std::string value;
  std::string file;  ///< If not empty, the field is this file's content.
  std::optional<std::string> filename;
  std::string content_type;
};

/// Empty if `body` is not whole and well formed. A file whose content is missing or is no text is
/// named instead, without its folder.
std::vector<Part> read_multipart(std::string_view content_type, std::string_view body);

struct RecordedResponse {
  int status = 0;  ///< 0 if none came.
  NameValues headers;
  std::string body;             ///< Empty if it was not recorded, or is no text.
  bool is_from_cache = false;   ///< The browser did not ask the server.
  bool is_from_worker = false;  ///< A service worker gave it to the page.
};

struct RecordedRequest {
  std::string method = "GET";
  http::Url url;
  NameValues headers;
  // At most one of these three.
  std::optional<std::string> body;
  std::vector<Part> parts;
  std::string body_file;

  Duration start{};  ///< On the recording's own clock.
  Duration end{};
  std::string resource_type;                 ///< The browser's word, such as `script` or `fetch`, or empty.
  std::optional<RecordedResponse> response;  ///< Empty for a curl command.
};

/// `GET /path`, without the query, which may hold a credential.
std::string describe(const RecordedRequest& request);

/// The URL as a client sends it: without `.` and `..`, and with no more escaped than it must be.
http::Url url_as_sent(std::string_view text);

struct Recording {
  std::vector<RecordedRequest> requests;  ///< In the order of their start.
  bool keeps_cookies = false;
  bool follows_redirects = false;

  // For the person who imports it.
  std::map<std::string, std::vector<std::string>> left_out;  ///< What was left out, by the reason.
  std::set<std::string> run_flags;  ///< Flags that the run needs, such as `--insecure`.
  std::vector<std::string> notes;

  void leave_out(const std::string& reason, std::string what);
};

// Both throw a UsageError that names the place.
Recording read_har(std::string text);
Recording read_curl_commands(std::string_view text);

struct Selection {
  std::optional<http::Url> origin;  ///< Empty for that of the first page.
  bool keep_static_files = false;
};

/// Drops the requests and headers that a scenario should not have. Throws a UsageError if no request is left.
void select_requests(Recording& recording, const Selection& selection);

struct ImportedScenario {
  std::string json;
  std::string advice;  ///< Lines that say what was left out, what to set and how to run it.
};

/// `recording` has been through `select_requests`. `source` is the name of its file.
ImportedScenario write_scenario(Recording recording, std::string_view source);

}  // namespace hello::load::import
