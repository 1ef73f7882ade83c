// The headers that every request has, and what they claim about it.

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/version.hpp"
#include "cli/secrets.hpp"
#include "generator/plan/parts.hpp"
#include "http/header_claims.hpp"
#include "workloads/common/payload.hpp"

namespace hello::load {
namespace {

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
void route_header(std::string_view name, const std::string& value, Plan& plan) {
  std::optional<http::Proxy>& proxy = plan.client.proxy;
  if (proxy && iequals(name, "Proxy-Connection")) return;
  if (proxy && iequals(name, "Proxy-Authorization")) {
    require(proxy->authorization.empty() || proxy->authorization == value,
            "Proxy-Authorization and the credentials in --proxy contradict each other: give one");
    proxy->authorization = value;
  } else if (!iequals(name, "User-Agent") || !value.empty()) {
    plan.workload.headers.add(name, value);
  }
}

/// Returns the header as a result may show it.
std::string add_header(std::string_view line, http::HeaderClaims& claims, Plan& plan, InputDigest& digest) {
  const auto [name, value] = split_header(line);
  if (const auto sent = claims.take(name, value)) route_header(name, *sent, plan);
  const std::string whole = fmt::format("{}: {}", name, value);
  if (shown_value("header", whole) != whole) plan.run.secrets.emplace_back(value);
  return digest.show("header", whole);
}

void plan_credentials(const Options& options, Plan& plan, InputDigest& digest) {
  std::string credentials = options.user.empty() ? plan.client.url.credentials : options.user;
  if (credentials.empty()) return;
  if (credentials.find(':') == std::string::npos) {
    require(options.user.empty(), "--user: write it like NAME:PASSWORD");
    credentials += ':';
  }
  require(!plan.workload.headers.find("Authorization"),
          "--user (or a URL's credentials) and an Authorization header contradict each other: give one");
  plan.workload.headers.add("Authorization", http::basic_authorization(credentials));
  const std::size_t colon = credentials.find(':');
  plan.run.secrets.push_back(to_base64(credentials));
  plan.run.secrets.push_back(credentials.substr(colon + 1));
  plan.config["user"] = true;
  digest.add_hidden(credentials.substr(0, colon));
  digest.add_hidden(credentials.substr(colon + 1));
}

/// It stays out of the result's settings, so that runs of different releases can be compared.
void add_default_user_agent(const Options& options, http::Headers& headers) {
  const auto is_user_agent = [](const std::string& line) {
    return iequals(split_header(line).name, "User-Agent");
  };
  // A script sends only the headers that it would send under wrk.
  if (!options.script && std::ranges::none_of(options.headers, is_user_agent))
    headers.add("User-Agent", fmt::format("hello-performance/{}", version()));
}

void follow_connection_claims(const http::HeaderClaims& claims, Plan& plan) {
  if (claims.close) plan.client.keep_alive = false;
  if (!claims.authority) return;
  const std::optional<std::string_view> host = plan.workload.headers.find("Host");
  require(!host || iequals(*host, *claims.authority), ":authority and Host contradict each other: give one");
  if (!host) plan.workload.headers.add("Host", *claims.authority);
}

/// Whether the workload sends just what the flags and the URL spell out.
bool sends_given_request(const WorkloadSettings& workload) {
  return workload.name == "request" || workload.name == "events";
}

/// Empty unless every request's body has the same size, and that is known.
std::optional<std::uint64_t> body_size(const WorkloadSettings& workload) {
  if (workload.name == "echo" || workload.name == "ack")
    return workload.payload_size.value_or(kDefaultPayloadSize);
  if (sends_given_request(workload)) return workload.body ? workload.body->size() : 0;
  return workload.name == "publish" && workload.body ? std::optional(workload.body->size()) : std::nullopt;
}

}  // namespace

void plan_headers(const Options& options, Plan& plan, InputDigest& digest) {
  http::HeaderClaims claims;
  std::vector<std::string> shown;
  shown.reserve(options.headers.size());
  for (const std::string& line : options.headers)
    shown.push_back(for_flag("header", [&] { return add_header(line, claims, plan, digest); }));
  if (!shown.empty()) plan.config["header"] = shown;
  for_flag("header", [&] { follow_connection_claims(claims, plan); });
  plan.config["keep_alive"] = plan.client.keep_alive;
  add_query_secrets(plan.client.url.target, plan.run.secrets);
  plan_credentials(options, plan, digest);
  add_default_user_agent(options, plan.workload.headers);
}

void plan_header_claims(const Options& options, Plan& plan) {
  http::HeaderClaims claims;
  for (const std::string& line : options.headers) {
    const auto [name, value] = split_header(line);
    claims.take(name, value);
  }
  WorkloadSettings& workload = plan.workload;
  const http::Url& url = plan.client.url;
  for_flag("header", [&] {
    claims.check_length(body_size(workload));
    const bool keeps_path = sends_given_request(workload) || workload.name == "echo";
    claims.check_url(url.tls, keeps_path ? std::optional<std::string_view>(url.target) : std::nullopt);
    if (!claims.method) return;
    require(keeps_path || workload.name == "ack" || workload.name == "publish",
            "leave out :method: the workload or its file chooses each request's");
    plan.config["method"] = workload.method = claims.choose_method(workload.method);
  });
  workload.framing = claims.framing();
}

}  // namespace hello::load
