// Where the load goes, and over which protocol.

#include "base/text.hpp"
#include "generator/plan/parts.hpp"
#include "generator/plan/route.hpp"

namespace hello::load {
namespace {

http::Url url_from_parts(const Options& options) {
  const std::string host = net::bare_host(options.target_host.value_or("localhost"));
  require(host.find_first_of("/@?#") == std::string::npos && std::ranges::count(host, ':') != 1,
          "--target_host takes a name or an address alone; give a port with --target_port, or give a URL");
  const auto port =
      static_cast<std::uint16_t>(within(kPortBounds, "target_port", options.target_port.value_or(8080)));
  const http::Url url{options.tls.value_or(false), host, port};
  return for_flag("target_host", [&] { return http::parse_url(url.text()); });
}

http::Url target_url(const Options& options) {
  if (!options.url) return url_from_parts(options);
  require(!options.target_host, "--target_host and a URL contradict each other: give one");
  require(!options.target_port, "--target_port and a URL contradict each other: give one");
  const bool needs_scheme = options.tls.value_or(false) && options.url->find("://") == std::string::npos;
  http::Url url = http::parse_http_or_websocket_url((needs_scheme ? "https://" : "") + *options.url);
  require(options.tls.value_or(url.tls) == url.tls,
          "--tls and the URL contradict each other: its scheme already says whether to use TLS");
  return url;
}

void plan_tls(const Options& options, Plan& plan) {
  forbid_together(options.insecure && options.ca_cert, "insecure", "ca_cert", "either verify or do not");
  require(options.client_key.empty() || !options.client_cert.empty(), "--client_key needs --client_cert");
  plan.client.tls = {.verify = !options.insecure,
                     .ca_file = options.ca_cert.value_or(""),
                     .certificate_file = options.client_cert,
                     .key_file = options.client_key,
                     .server_name = options.tls_server_name,
                     .resume = options.tls_resumption};
  if (const auto& file = options.client_key_passphrase_file) {
    require(!options.client_cert.empty(), "--client_key_passphrase_file needs --client_cert");
    plan.client.tls.key_passphrase =
        for_flag("client_key_passphrase_file", [&] { return net::read_passphrase(*file); });
  }
  if (!plan.client.url.tls) {
    // Going on in the clear would measure something other than what was meant.
    require(options.client_cert.empty(), "--client_cert needs --tls or an https:// URL");
    return;
  }
  plan.config["insecure"] = options.insecure;
  plan.config["tls_resumption"] = options.tls_resumption;
  plan.config["client_cert"] = !options.client_cert.empty();
}

}  // namespace

void plan_target(const Options& options, Plan& plan, InputDigest& digest) {
  http::ClientSettings& client = plan.client;
  const std::optional<http::Url> listed = origin_from_targets(options, plan);
  client.url = listed ? *listed : target_url(options);
  client.http2 = options.http2;
  client.keep_alive = options.keep_alive;
  client.resend = options.resend;
  require(options.timeout > Duration::zero(), "--timeout must be more than zero");
  client.timeout = options.timeout;
  client.source_addresses = options.source_addresses;
  plan_tls(options, plan);
  plan_route(options, plan);

  plan.config["url"] = digest.show("url", client.url.text(), 2000);
  plan.config["tls"] = client.url.tls;
  plan.config["http2"] = client.http2;
  plan.config["timeout"] = to_seconds(client.timeout);
  if (client.resend) plan.config["resend"] = true;
}

}  // namespace hello::load
