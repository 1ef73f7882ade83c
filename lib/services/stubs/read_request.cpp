#include <algorithm>

#include "base/text.hpp"
#include "cli/secrets.hpp"
#include "services/stubs/java_regex.hpp"
#include "services/stubs/mapping.hpp"

namespace hello::server::stubs {
namespace {

using Part = Condition::Part;

/// Turns `/users/{id}/**` into a regular expression, and lists the names of its groups.
std::string template_as_regex(std::string_view text, std::vector<std::string>& names) {
  std::string regex;
  for (;;) {
    const std::size_t at = std::min({text.find('{'), text.find("**"), text.size()});
    regex += Regex::quote(text.substr(0, at));
    text.remove_prefix(at);
    if (text.empty()) return regex;
    if (text.starts_with("**")) {
      regex += ".*?";
      text.remove_prefix(2);
      continue;
    }
    if (text.find('}') == std::string_view::npos) throw UsageError("a { has no }");
    names.emplace_back(take_until(text, '}').substr(1));
    regex += "([^/]+)";
  }
}

UrlPattern read_url(const json::Node& member, std::vector<std::string>& parameter_names) {
  const std::string& kind = member.name();
  UrlPattern url{.text = member.text(), .includes_query = !kind.starts_with("urlPath")};
  if (kind.ends_with("Pattern")) {
    url.regex = java_regex(url.text);
    return url;
  }
  if (!url.text.starts_with('/'))
    throw UsageError("no request can match this, since it does not start with /");
  if (!url.includes_query && url.text.find('?') != std::string::npos)
    throw UsageError(R"(no request can match this, since a path has no ?; use "url" or "queryParameters")");
  if (url.text.find_first_of(" \t\r\n") != std::string::npos)
    throw UsageError("no request can match this, since a URL has no blank; write a space as %20");
  if (kind == "urlPathTemplate") url.regex.emplace(template_as_regex(url.text, parameter_names));
  return url;
}

/// For a URL that cannot be read: all those that start with its first plain characters.
UrlPattern url_starting_like(const json::Node& member) {
  const std::string& text = member.value().text;
  std::string_view start = std::string_view(text).substr(text.starts_with('^') ? 1 : 0);
  const std::size_t end = start.find_first_of("\\.[(){?*+|$ \t\r\n");
  // In a pattern, these make the character before them optional.
  const bool is_optional = member.name().ends_with("Pattern") && end != 0 && end != std::string_view::npos &&
                           std::string_view("?*{").find(start[end]) != std::string_view::npos;
  start = start.substr(0, is_optional ? end - 1 : end);
  if (!is_utf8(start)) start = start.substr(0, start.rfind('/') + 1);
  return {.text = text, .regex = Regex("/?" + Regex::quote(start) + ".*")};
}

Condition read_condition(Part part, const json::Node& matcher) {
  Condition condition{part, matcher.name(), nullptr, printable(matcher.value().dump(), 100)};
  const bool is_absent = matcher.value().find("absent") != nullptr;
  if (!is_absent &&
      (part == Part::kCookie || is_secret_name(matcher.name()) || holds_secret(condition.wording)))
    condition.wording.clear();
  try {
    condition.matcher = read_matcher(matcher);
  } catch (const UsageError&) {
    // The cause goes to whoever asks, and may quote the matcher.
    if (condition.wording.empty()) matcher.refuse("this matcher is malformed or not supported");
    throw;
  }
  // In WireMock a missing cookie fails every other matcher, even one such as doesNotMatch.
  if (part == Part::kCookie && !is_absent)
    condition.matcher = [inner = condition.matcher](Subject& subject) {
      return subject.text && inner(subject);
    };
  return condition;
}

Condition read_basic_credentials(const json::Node& object) {
  object.allow_only({"username", "password"});
  const std::string expected = object.require("username").text() + ':' + object.require("password").text();
  const auto matcher = [encoded = to_base64(expected)](Subject& subject) {
    std::string_view value = subject.text.value_or("");
    return iequals(take_until(value, ' '), "Basic") && trim(value) == encoded;
  };
  return {Part::kHeader, "Authorization", matcher, ""};
}

void read_method(const json::Node& method, RequestPattern& pattern) {
  if (!http::is_token(method.text())) method.refuse("write one method, such as GET, or ANY");
  if (iequals(method.text(), "ANY")) return;
  pattern.takes_head_too = iequals(method.text(), "GET_OR_HEAD");
  pattern.method = pattern.takes_head_too ? "GET" : http::usual_spelling(method.text());
}

Condition read_named_condition(Part part, const json::Node& matcher, const std::vector<std::string>& groups) {
  Condition condition = read_condition(part, matcher);
  if (part != Part::kPathParameter) return condition;
  const auto group = std::ranges::find(groups, matcher.name());
  if (group == groups.end()) matcher.refuse(R"("urlPathTemplate" has no part of this name)");
  condition.group = static_cast<int>(group - groups.begin()) + 1;
  return condition;
}

}  // namespace

RequestPattern read_request(const json::Node& request, Obstacles& obstacles) {
  obstacles.allow_only(request, {"method", "url", "urlPattern", "urlPath", "urlPathPattern",
                                 "urlPathTemplate", "pathParameters", "queryParameters", "headers", "cookies",
                                 "formParameters", "basicAuthCredentials", "basicAuth", "bodyPatterns"});
  RequestPattern pattern;
  if (const auto method = request.find("method")) obstacles.attempt([&] { read_method(*method, pattern); });
  std::vector<std::string> groups;
  // As in WireMock, the first of these counts.
  for (const char* name : {"url", "urlPattern", "urlPath", "urlPathPattern", "urlPathTemplate"}) {
    const json::Node url = request[name];
    if (!url) continue;
    if (!obstacles.attempt([&] { pattern.url = url.blame([&] { return read_url(url, groups); }); })) {
      pattern.url = url_starting_like(url);
      groups.clear();
    }
    break;
  }

  for (const auto& kind : {std::pair("pathParameters", Part::kPathParameter),
                           {"queryParameters", Part::kQueryParameter},
                           {"headers", Part::kHeader},
                           {"cookies", Part::kCookie},
                           {"formParameters", Part::kFormParameter}}) {
    const auto matchers = request.find(kind.first);
    if (!matchers) continue;
    for (const json::Node& matcher : matchers->members()) {
      obstacles.attempt(
          [&] { pattern.conditions.push_back(read_named_condition(kind.second, matcher, groups)); });
    }
  }
  if (const auto credentials = request.at_most_one_of({"basicAuthCredentials", "basicAuth"}))
    pattern.conditions.push_back(read_basic_credentials(*credentials));
  if (const auto matchers = request.find("bodyPatterns")) {
    for (const json::Node& matcher : matchers->elements())
      obstacles.attempt([&] { pattern.conditions.push_back(read_condition(Part::kBody, matcher)); });
  }
  return pattern;
}

}  // namespace hello::server::stubs
