// The headers that every request has, and what they claim about it.

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/version.hpp"
#include "cli/secrets.hpp"
#include "generator/plan/parts.hpp"
#include "http/header_claims.hpp"
#include "workloads/common/request_flags.hpp"

namespace hello::load {
namespace {

constexpr TextFlag kHeader{
    {"header",
     "'Name: value'. 'User-Agent:' sends none; 'Transfer-Encoding: chunked' sends bodies in chunks.", "",
     Option::kRepeatable, 'H'}};
constexpr TextFlag kUser{{"user", "NAME:PASSWORD, for Basic authentication."}};
constexpr TextFlag kAllowOrigin{
    {"allow_origin",
     "Another origin, like https://login.example.com, that a redirect or a captured URL may lead to.", "",
     Option::kRepeatable}};

double parse_sampled_share(std::string_view text) {
  return text == "true" ? 1 : parse_fraction(text);
}

constexpr Flag<parse_sampled_share> kTrace{
    {.name = "trace",
     .help =
         "Send a W3C traceparent with a new id in each request. --trace=1% marks only that share as sampled.",
     .roles = Option::kRecorded,
     .is_switch = true}};

http::Headers::Field split_header(std::string_view line) {
  line = trim(line);
  const std::size_t colon = line.find(':', 1);  // A pseudo-header's name starts with one.
  const std::string_view name = trim(line.substr(0, colon));
  // The message does not repeat the text, since it may be a token.
  require(colon != std::string_view::npos && http::is_pasted_header_name(name),
          "write it like 'Name: value'");
  return {name, trim(line.substr(colon + 1))};
}

/// Sends a header where it belongs. A proxy's own must not go through its tunnel to the server.
void route_header(std::string_view name, const std::string& value, Planning& planning) {
  std::optional<http::Proxy>& proxy = planning.client.proxy;
  if (proxy && iequals(name, "Proxy-Connection")) return;
  if (proxy && iequals(name, "Proxy-Authorization")) {
    require(proxy->authorization.empty() || proxy->authorization == value,
            "Proxy-Authorization and the credentials in --proxy contradict each other: give one");
    proxy->authorization = value;
  } else if (!iequals(name, "User-Agent") || !value.empty()) {
    planning.basis.headers.add(name, value);
  }
}

/// Returns the header as a result may show it.
std::string add_header(std::string_view line, http::HeaderClaims& claims, Planning& planning) {
  const auto [name, value] = split_header(line);
  if (const auto sent = claims.take(name, value)) route_header(name, *sent, planning);
  const std::string whole = fmt::format("{}: {}", name, value);
  if (shown_value("header", whole) != whole) planning.basis.secrets.emplace_back(value);
  return planning.digest.show("header", whole);
}

void plan_credentials(Planning& planning) {
  std::string credentials = planning.arguments.find(kUser).value_or(planning.basis.url.credentials);
  if (credentials.empty()) return;
  if (credentials.find(':') == std::string::npos) {
    require(!planning.arguments.given(kUser), "--user: write it like NAME:PASSWORD");
    credentials += ':';
  }
  require(!planning.basis.headers.find("Authorization"),
          "--user (or a URL's credentials) and an Authorization header contradict each other: give one");
  planning.basis.headers.add("Authorization", http::basic_authorization(credentials));
  const std::size_t colon = credentials.find(':');
  planning.basis.secrets.push_back(to_base64(credentials));
  planning.basis.secrets.push_back(credentials.substr(colon + 1));
  planning.config["user"] = true;
  planning.digest.add_hidden(credentials.substr(0, colon));
  planning.digest.add_hidden(credentials.substr(colon + 1));
}

/// It stays out of the result's settings, so that runs of different releases can be compared.
void add_default_user_agent(const std::vector<std::string>& lines, http::Headers& headers) {
  const auto is_user_agent = [](const std::string& line) {
    return iequals(split_header(line).name, "User-Agent");
  };
  if (std::ranges::none_of(lines, is_user_agent))
    headers.add("User-Agent", fmt::format("hello-performance/{}", version()));
}

void follow_connection_claims(const http::HeaderClaims& claims, Planning& planning) {
  if (claims.close) planning.client.keep_alive = false;
  if (!claims.authority) return;
  const std::optional<std::string_view> host = planning.basis.headers.find("Host");
  require(!host || iequals(*host, *claims.authority), ":authority and Host contradict each other: give one");
  if (!host) planning.basis.headers.add("Host", *claims.authority);
}

void plan_origins(Planning& planning) {
  Origins& origins = planning.basis.origins =
      Origins(planning.basis.url, planning.basis.headers.find("Host").value_or(""));
  std::vector<std::string> allowed;
  for (const std::string& text : planning.arguments.values(kAllowOrigin)) {
    const http::Url url = http::parse_url(text);
    require(text.find("://") != std::string::npos && url.target == "/" && url.credentials.empty() &&
                url.host.find('*') == std::string::npos,
            "give a scheme, one host and perhaps a port, like https://login.example.com:8443");
    origins.add(url);
    allowed.push_back(origin_text(url));
  }
  if (!allowed.empty()) planning.config["allow_origin"] = allowed;
}

}  // namespace

FlagGroup header_flags() {
  return {"Requests and checks", {kHeader, kUser, kAllowOrigin, kTrace}};
}

http::HeaderClaims plan_headers(Planning& planning, const WorkloadKind& kind) {
  const std::vector<std::string> lines = planning.arguments.values(kHeader);
  RequestBasis& basis = planning.basis;
  basis.method = planning.arguments[kMethod];
  basis.browser = {planning.arguments[kCookies], planning.arguments[kFollowRedirects],
                   planning.arguments[kCompressed]};
  http::HeaderClaims claims;
  for_flag(kHeader.name, [&] {
    std::vector<std::string> shown;
    shown.reserve(lines.size());
    for (const std::string& line : lines) shown.push_back(add_header(line, claims, planning));
    if (!shown.empty()) planning.config["header"] = shown;
    follow_connection_claims(claims, planning);
    if (!claims.method) return;
    require(!kind.needs_file, "leave out :method: the workload's file chooses each request's");
    planning.config["method"] = basis.method = claims.choose_method(basis.method);
  });
  basis.framing = claims.framing();
  basis.sampled_share = planning.arguments.find(kTrace);
  require(!basis.sampled_share || !basis.headers.find("traceparent"),
          "--trace and a traceparent header contradict each other: give one");
  planning.config["keep_alive"] = planning.client.keep_alive;
  add_query_secrets(basis.url.target, basis.secrets);
  plan_credentials(planning);
  // A script sends only the headers that it would send under wrk.
  if (!kind.runs_users_code) add_default_user_agent(lines, basis.headers);
  for_flag(kAllowOrigin.name, [&] { plan_origins(planning); });
  return claims;
}

}  // namespace hello::load
