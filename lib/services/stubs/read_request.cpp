
#include <algorithm>

#include "base/text.hpp"
#include "cli/secrets.hpp"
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
    url.regex.emplace(url.text);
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

Condition read_condition(Part part, const json::Node& matcher) {
  Condition condition{part, matcher.name(), read_matcher(matcher), printable(matcher.value().dump(), 100)};
  const bool is_absent = matcher.find("absent").has_value();
  if (!is_absent &&
      (part == Part::kCookie || is_secret_name(matcher.name()) || holds_secret(condition.wording)))
    condition.wording.clear();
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

}  // namespace

RequestPattern read_request(const json::Node& request) {
  request.allow_only({"method", "url", "urlPattern", "urlPath", "urlPathPattern", "urlPathTemplate",
                      "pathParameters", "queryParameters", "headers", "cookies", "formParameters",
                      "basicAuthCredentials", "basicAuth", "bodyPatterns"});
  RequestPattern pattern;
  if (const auto method = request.find("method"); method && !iequals(method->text(), "ANY")) {
    if (!http::is_token(method->text())) method->refuse("write one method, such as GET, or ANY");
    pattern.method = http::usual_spelling(method->text());
  }
  std::vector<std::string> groups;
  if (const auto url =
          request.at_most_one_of({"url", "urlPattern", "urlPath", "urlPathPattern", "urlPathTemplate"}))
    pattern.url = url->blame([&] { return read_url(*url, groups); });

  for (const auto& [name, part] : {std::pair("pathParameters", Part::kPathParameter),
                                   {"queryParameters", Part::kQueryParameter},
                                   {"headers", Part::kHeader},
                                   {"cookies", Part::kCookie},
                                   {"formParameters", Part::kFormParameter}}) {
    const auto matchers = request.find(name);
    if (!matchers) continue;
    for (const json::Node& matcher : matchers->members()) {
      Condition& condition = pattern.conditions.emplace_back(read_condition(part, matcher));
      if (part != Part::kPathParameter) continue;
      const auto group = std::ranges::find(groups, matcher.name());
      if (group == groups.end()) matcher.refuse(R"("urlPathTemplate" has no part of this name)");
      condition.group = static_cast<int>(group - groups.begin()) + 1;
    }
  }
  if (const auto credentials = request.at_most_one_of({"basicAuthCredentials", "basicAuth"}))
    pattern.conditions.push_back(read_basic_credentials(*credentials));
  if (const auto matchers = request.find("bodyPatterns")) {
    for (const json::Node& matcher : matchers->elements())
      pattern.conditions.push_back(read_condition(Part::kBody, matcher));
  }
  return pattern;
}

}  // namespace hello::server::stubs
