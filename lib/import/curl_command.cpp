#include "import/curl_command.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "http/headers.hpp"
#include "import/shell_words.hpp"

namespace hello::load::import {

void CurlCommand::apply(Effect effect, std::string_view ours, std::string_view value) {
  switch (effect) {
    case Effect::kNone:
      return;
    case Effect::kRunFlag:
      recording_.run_flags.emplace(ours);
      return;
    case Effect::kUrl:
      urls_.emplace_back(value);
      return;
    case Effect::kMethod:
      method_ = value;
      return;
    case Effect::kHead:
      is_head_ = true;
      return;
    case Effect::kGet:
      data_goes_in_query_ = true;
      return;
    case Effect::kHeader:
      return add_header(value);
    case Effect::kNamedHeader:
      return add_named_header(ours, value);
    case Effect::kUser:
      if (value.find(':') == std::string_view::npos && value.find(kVariableMark) == std::string_view::npos)
        throw UsageError("curl would ask for the password; write -u name:password");
      return add_named_header("Authorization: ", http::basic_authorization(std::string(value)));
    case Effect::kCookie:
      if (value.find('=') != std::string_view::npos) return add_named_header("Cookie: ", value);
      recording_.leave_out("Cookie files, since each user keeps its own cookies", std::string(value));
      [[fallthrough]];
    case Effect::kCookieJar:
      recording_.keeps_cookies = true;
      return;
    case Effect::kLocation:
      recording_.follows_redirects = follows_redirects_ = true;
      return;
    case Effect::kNoGlobbing:
      globs_ = false;
      return;
    case Effect::kPathAsIs:
      keeps_dots_ = true;
      return;
    case Effect::kJson:
      is_json_ = true;
      [[fallthrough]];
    case Effect::kData:
    case Effect::kDataBinary:
      drops_line_breaks_ |= effect == Effect::kData && value.starts_with('@');
      return value.starts_with('@') ? send_file(value.substr(1)) : add_data(value);
    case Effect::kDataRaw:
      return add_data(value);
    case Effect::kDataUrlEncode:
      return add_encoded_data(value);
    case Effect::kUpload:
      is_upload_ = true;
      return send_file(value);
    case Effect::kForm:
    case Effect::kFormString:
      return request_.parts.push_back(read_curl_part(value, effect == Effect::kFormString));
  }
}

void CurlCommand::add_header(std::string_view line) {
  // To curl, `Name;` is an empty header, and `Name:` takes away one of its own.
  const bool has_colon = line.find(':', 1) != std::string_view::npos;
  if (!has_colon && !line.ends_with(';')) throw UsageError("write a header like 'Name: value'");
  const std::size_t end = has_colon ? line.find(':', 1) : line.size() - 1;
  const std::string_view name = trim(line.substr(0, end));
  const std::string_view value = trim(line.substr(end + 1));
  if (has_colon && value.empty()) return removed_headers_.push_back(to_lower(name));
  if (!http::is_token(name.substr(name.starts_with(':') ? 1 : 0)) || !http::is_field_value(value))
    throw UsageError("a header has a blank in its name, or a line break in its value");
  request_.headers.emplace_back(name, value);
}

void CurlCommand::add_data(std::string_view data) {
  request_.body =
      fmt::format("{}{}{}", request_.body.value_or(""), request_.body && !is_json_ ? "&" : "", data);
}

void CurlCommand::send_file(std::string_view path) {
  if (path == "-" || path.empty()) throw UsageError("a scenario cannot read standard input; name a file");
  if (!request_.body_file.empty()) throw UsageError("a step can send only one file as its body");
  request_.body_file = path;
}

void CurlCommand::add_encoded_data(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos && text.find('@') != std::string_view::npos)
    throw UsageError("a scenario cannot URL-encode a file; write its text in the command");
  const std::size_t start = equals == std::string_view::npos ? 0 : equals + 1;
  static const RE2 kVariable(fmt::format(R"(({0}\w+)({0}))", kVariableMark));
  std::string value = http::form_encoded(text.substr(start));
  RE2::GlobalReplace(&value, kVariable, fmt::format(R"(\1{}\2)", kEncodedVariable));
  add_data(std::string(text.substr(0, equals == 0 ? 0 : start)) + value);
}

void CurlCommand::add_named_header(std::string_view start, std::string_view value) {
  if (!http::is_field_value(value)) throw UsageError("a header has a line break in its value");
  const std::string name(take_until(start, ':'));
  // `;auto` only matters after a redirect.
  if (name == "Referer") value = value.substr(0, value.find(";auto"));
  std::string& known = named_headers_[name];
  known =
      fmt::format("{}{}{}", name == "Cookie" && !known.empty() ? known + ";" : "", start.substr(1), value);
  if (name == "Range" && to_unsigned(value)) known += '-';
}

void CurlCommand::complete_headers() {
  const bool has_data = request_.body || !request_.body_file.empty();
  if (named_headers_.contains("Range") && (has_data || !request_.parts.empty()))
    throw UsageError("with a body, curl makes a Content-Range of -r; write that header with -H");
  for (const auto& [name, value] : named_headers_)
    value.empty() ? removed_headers_.push_back(to_lower(name)) : add_default_header(name, value);
  if (std::ranges::count(removed_headers_, "user-agent") > 0) recording_.run_flags.emplace("-H User-Agent:");
  if (is_json_) {
    add_default_header("Content-Type", "application/json");
    add_default_header("Accept", "application/json");
  } else if (has_data && !is_upload_) {
    add_default_header("Content-Type", "application/x-www-form-urlencoded");
  }
  const std::string type = to_lower(value_of(request_.headers, "Content-Type"));
  if (!request_.parts.empty() && !type.empty() && !type.starts_with("multipart/form-data"))
    throw UsageError("a scenario sends -F only as multipart/form-data; take out the Content-Type");
}

void CurlCommand::add_default_header(std::string_view name, std::string_view value) {
  const auto is_named = [&](const auto& header) { return iequals(header.first, name); };
  if (std::ranges::none_of(request_.headers, is_named) &&
      std::ranges::count(removed_headers_, to_lower(name)) == 0)
    request_.headers.emplace_back(name, value);
}

http::Url CurlCommand::read_url(std::string text) const {
  static const RE2 kGlob(R"((^|[^\\])(\[\w+-\w+(:\d+)?\]|\{[^{}":\\]+\}))");
  static const RE2 kEscapedBracket(R"(\\([\[\]{}]))");
  if (globs_ && RE2::PartialMatch(text, kGlob))
    throw UsageError("curl makes many URLs of [1-9] or {a,b}; write one, and vary it in the scenario");
  if (globs_) RE2::GlobalReplace(&text, kEscapedBracket, R"(\1)");
  static const RE2 kVariableInHost(
      fmt::format("^(\\w+://)?([^/?]*@)?[^/?@]*{}[^/?@]*([/?]|$)", kVariableMark));
  if (RE2::PartialMatch(text, kVariableInHost))
    throw UsageError("write the server's name in place of the variable");
  return keeps_dots_ ? http::parse_url(text) : url_as_sent(text);
}

void CurlCommand::finish(Duration time) {
  if (urls_.empty()) throw UsageError("the command has no URL");
  const bool sends_file = !request_.body_file.empty();
  const int bodies = request_.body.has_value() + sends_file + !request_.parts.empty();
  if (bodies > 1 || (data_goes_in_query_ && sends_file))
    throw UsageError("a step has one body: data, a file or a multipart form");
  const std::string query =
      data_goes_in_query_ ? std::exchange(request_.body, std::nullopt).value_or("") : "";
  if (is_upload_ && urls_.size() > 1) throw UsageError("write a command for each URL of an upload");
  complete_headers();
  if (drops_line_breaks_ &&
      to_lower(value_of(request_.headers, "Content-Type")).find("json") == std::string::npos) {
    throw UsageError(
        "curl's -d drops a file's line breaks, and a scenario would send them; write --data-binary @FILE");
  }
  const bool posts = bodies == 1 && !data_goes_in_query_;
  request_.method = !method_.empty() ? method_
                    : is_head_       ? "HEAD"
                    : is_upload_     ? "PUT"
                    : posts          ? "POST"
                                     : "GET";
  if (!http::is_token(request_.method)) throw UsageError("write a method like GET or POST");
  request_.start = request_.end = time;
  for (const std::string& text : urls_) {
    RecordedRequest& request = recording_.requests.emplace_back(request_);
    request.url = read_url(text);
    std::string& target = request.url.target;
    if (is_upload_ && request.url.path().ends_with('/'))
      target.insert(request.url.path().size(),
                    http::form_encoded(request.body_file.substr(request.body_file.rfind('/') + 1)));
    http::add_query(target, http::sendable_target(query));
    if (follows_redirects_ && !method_.empty() && method_ != "GET" && method_ != "HEAD") {
      recording_.notes.push_back(
          fmt::format("{} differs from curl if it gets a {}: curl's -X keeps the method, and a scenario "
                      "follows with GET, as a browser does. To keep it, take out -L and write the second "
                      "request yourself.",
                      describe(request), method_ == "POST" ? "301, 302 or 303" : "303"));
    }
  }
}

}  // namespace hello::load::import
