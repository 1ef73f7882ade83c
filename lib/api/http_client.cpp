#include "hello/http_client.hpp"

#include "base/text.hpp"
#include "conversions.hpp"
#include "http/client/fetch.hpp"

namespace hello {
namespace {

/// As good as none, and far from overflowing a time point.
constexpr std::chrono::milliseconds kLongestTimeout = std::chrono::hours(24 * 365);

http::Target target_for(const http::Url& url, const ClientOptions& options) {
  if (options.timeout.count() <= 0) throw Error("timeout must be more than zero");
  if (url.path() != url.target) throw Error("a query belongs in a request's target, not in the client's URL");
  return http::Target({.url = url,
                       .tls = {.verify = !options.insecure,
                               .ca_file = options.ca_cert,
                               .certificate_file = options.client_cert,
                               .key_file = options.client_key},
                       .http2 = options.http2,
                       .timeout = std::min(options.timeout, kLongestTimeout)});
}

std::string full_target(std::string_view prefix, const std::string& target) {
  if (!target.starts_with('/')) throw Error("the target '" + printable(target) + "' does not start with /");
  return std::string(prefix) + http::escaped_target(target);
}

http::ClientRequest checked(const Request& request, const http::Url& url) {
  if (!http::is_token(request.method)) throw Error("'" + printable(request.method) + "' is not a method");
  http::ClientRequest out{.method = request.method,
                          .target = full_target(url.path_prefix(), request.target),
                          .body = http::Body(request.body)};
  for (const auto& [name, value] : request.headers) {
    http::check_request_field(name, value);
    out.headers.add(name, trim(value));
  }
  if (!out.headers.find("Host")) out.headers.add("Host", url.authority());
  if (!url.credentials.empty() && !out.headers.find("Authorization")) {
    out.headers.add("Authorization", http::basic_authorization(url.credentials));
  }
  return out;
}

}  // namespace

std::optional<std::string> Response::header(std::string_view name) const {
  return find_header(headers, name);
}

struct __attribute__((visibility("hidden"))) HttpClient::Impl {
  Impl(std::string_view text, const ClientOptions& options)
      : url(http::parse_url(text)), fetcher(target_for(url, options), options.max_response_size) {}

  http::Url url;
  http::Fetcher fetcher;
};

HttpClient::HttpClient(std::string_view url, const ClientOptions& options)
    : impl_(with_public_errors([&] { return std::make_unique<Impl>(url, options); })) {}
HttpClient::HttpClient(HttpClient&& other) noexcept = default;
HttpClient& HttpClient::operator=(HttpClient&& other) noexcept = default;
HttpClient::~HttpClient() = default;

Response HttpClient::send(const Request& request) {
  http::FetchedResponse fetched =
      with_public_errors([&] { return impl_->fetcher.fetch(checked(request, impl_->url)); });
  return {fetched.status, to_header_list(fetched.headers), std::move(fetched.body)};
}

Response HttpClient::get(std::string_view target) {
  return send({.target = std::string(target)});
}

Response HttpClient::post(std::string_view target, std::string_view body, std::string_view content_type) {
  return send(
      {"POST", std::string(target), {{"Content-Type", std::string(content_type)}}, std::string(body)});
}

}  // namespace hello
