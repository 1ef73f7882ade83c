#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/secrets.hpp"
#include "services/stubs/mapping.hpp"
#include "services/stubs/members.hpp"

namespace hello::server::stubs {
namespace {

using Part = Condition::Part;

/// Turns `/users/{id}/**` into a regular expression, and lists the names of its groups.
std::string template_as_regex(std::string_view text, std::vector<std::string>& names) {
  std::string regex;
  for (;;) {
    const std::size_t at = std::min({text.find('{'), text.find("**"), text.size()});
    regex += RE2::QuoteMeta({text.data(), at});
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

UrlPattern read_url(const Json& member, std::vector<std::string>& parameter_names) {
  const std::string& kind = member.name;
  UrlPattern url{.text = text_of(member), .includes_query = !kind.starts_with("urlPath")};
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

Condition read_condition(Part part, const Json& matcher) {
  Condition condition{part, matcher.name, read_matcher(matcher), printable(matcher.dump(), 100)};
  const bool is_absent = matcher.find("absent") != nullptr;
  // JSON that is written inside a string has its quotes escaped, which would hide a secret's name.
  std::string unescaped = condition.wording;
  std::erase(unescaped, '\\');
  if (!is_absent && (part == Part::kCookie || is_secret_name(matcher.name) || holds_secret(unescaped)))
    condition.wording.clear();
  // In WireMock a missing cookie fails every other matcher, even one such as doesNotMatch.
  if (part == Part::kCookie && !is_absent)
    condition.matcher = [inner = condition.matcher](Subject& subject) {
      return subject.text && inner(subject);
    };
  return condition;
}

Condition read_basic_credentials(const Json& object) {
  allow_only(object, {"username", "password"});
  const std::string expected =
      text_of(required_member(object, "username")) + ':' + text_of(required_member(object, "password"));
  const auto matcher = [encoded = to_base64(expected)](Subject& subject) {
    std::string_view value = subject.text.value_or("");
    return iequals(take_until(value, ' '), "Basic") && trim(value) == encoded;
  };
  return {Part::kHeader, "Authorization", matcher, ""};
}

}  // namespace

RequestPattern read_request(const Json& request) {
  allow_only(request, {"method", "url", "urlPattern", "urlPath", "urlPathPattern", "urlPathTemplate",
                       "pathParameters", "queryParameters", "headers", "cookies", "formParameters",
                       "basicAuthCredentials", "basicAuth", "bodyPatterns"});
  RequestPattern pattern;
  if (const Json* method = optional_member(request, "method");
      method != nullptr && !iequals(text_of(*method), "ANY")) {
    if (!http::is_token(method->text)) throw MappingError(*method, "write one method, such as GET, or ANY");
    pattern.method = http::usual_spelling(method->text);
  }
  std::vector<std::string> groups;
  if (const Json* url =
          one_member_of(request, {"url", "urlPattern", "urlPath", "urlPathPattern", "urlPathTemplate"}))
    pattern.url = blaming(*url, [&] { return read_url(*url, groups); });

  for (const auto& [name, part] : {std::pair("pathParameters", Part::kPathParameter),
                                   {"queryParameters", Part::kQueryParameter},
                                   {"headers", Part::kHeader},
                                   {"cookies", Part::kCookie},
                                   {"formParameters", Part::kFormParameter}}) {
    const Json* matchers = optional_member(request, name);
    if (matchers == nullptr) continue;
    for (const Json& matcher : members_of(*matchers)) {
      Condition& condition = pattern.conditions.emplace_back(read_condition(part, matcher));
      if (part != Part::kPathParameter) continue;
      const auto group = std::ranges::find(groups, matcher.name);
      if (group == groups.end()) throw MappingError(matcher, R"("urlPathTemplate" has no part of this name)");
      condition.group = static_cast<int>(group - groups.begin()) + 1;
    }
  }
  if (const Json* credentials = one_member_of(request, {"basicAuthCredentials", "basicAuth"}))
    pattern.conditions.push_back(read_basic_credentials(*credentials));
  if (const Json* matchers = optional_member(request, "bodyPatterns")) {
    for (const Json& matcher : items_of(*matchers))
      pattern.conditions.push_back(read_condition(Part::kBody, matcher));
  }
  return pattern;
}

}  // namespace hello::server::stubs
