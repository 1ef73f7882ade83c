// Where the load goes, and over which protocol.
#include <fmt/format.h>
#include <algorithm>

#include "base/text.hpp"
#include "cli/secrets.hpp"
#include "generator/plan/parts.hpp"
#include "net/tls_context.hpp"

namespace hello::load {
namespace {

constexpr TextFlag kTargetHost{
    {"target_host", "The target's name or address, when there is no URL.", "localhost"}};
constexpr Flag<count_in<1, 65535>> kTargetPort{
    {"target_port", "The target's port, when there is no URL.", "8080"}};
constexpr Switch kTls{{"tls", "Use HTTPS, when there is no URL."}};
constexpr Switch kHttp2{
    {"http2", "Use HTTP/2: by ALPN over TLS, and otherwise by prior knowledge.", "false", Option::kRecorded}};
constexpr Switch kKeepAlive{
    {"keep_alive", "Reuse connections. --nokeep_alive opens one for each request.", "true"}};
constexpr Switch kResend{
    {"resend", "Send an idempotent request once more if a reused connection ends before any answer.", "",
     Option::kRecorded}};
constexpr Flag<parse_timeout> kTimeout{
    {"timeout", "Time for a request, and for a connection to open.", "30s", Option::kRecorded, 'T'}};
constexpr TextFlag kSourceAddress{
    {"source_address", "Local addresses to connect from, with commas. Each adds a range of ports."}};
constexpr Flag<http::parse_proxy> kProxy{
    {"proxy", "An HTTP proxy, as http://[NAME:PASSWORD@]HOST:PORT. It is never taken from the environment."}};
constexpr TextFlag kUnixSocket{{"unix_socket",
                                "Connect to this Unix socket. Host and TLS still name the URL's host.", "",
                                Option::kRecorded}};
constexpr TextFlag kConnectTo{
    {"connect_to", "Connect to this HOST:PORT. Host and TLS still name the URL's host."}};

constexpr TextFlag kCaCert{{"ca_cert", "PEM file of the CAs to trust. Default: the system's."}};
constexpr Switch kInsecure{{"insecure", "Do not verify the server's certificate or name."}};
constexpr TextFlag kClientCert{{"client_cert", "PEM client certificate.", "", Option::kPerHost}};
constexpr TextFlag kClientKey{
    {"client_key", "PEM private key for --client_cert, unless it is in the same file."}};
constexpr TextFlag kPassphraseFile{
    {"client_key_passphrase_file", "File whose first line is the passphrase of an encrypted key."}};
constexpr TextFlag kTlsServerName{
    {"tls_server_name", "The name to ask for and to verify. Default: the target's."}};
constexpr Switch kTlsResumption{
    {"tls_resumption", "Resume sessions when reconnecting. --notls_resumption makes every handshake full.",
     "true"}};

/// Leaves the words after it in `planning`.
std::optional<std::string> take_url(Planning& planning) {
  std::vector<std::string>& words = planning.words = planning.arguments.operands();
  if (words.empty() || planning.arguments.given(kUrl)) return planning.arguments.find(kUrl);
  std::string url = words.front();
  words.erase(words.begin());
  require(url.find_first_of(":/.") != std::string::npos || url == "localhost",
          fmt::format("unexpected argument '{}': it is no command in first place, and a URL starts with "
                      "http:// or https://",
                      printable(url)));
  return url;
}

/// Whether a URL has a path as it was typed, if only `/`.
bool spells_out_path(std::string_view url) {
  url = take_until(url, '?');
  const std::size_t scheme_end = url.find("://");
  return url.find('/', scheme_end == std::string_view::npos ? 0 : scheme_end + 3) != std::string_view::npos;
}

http::Url url_from_parts(const CommandLine& arguments) {
  const std::string host = net::bare_host(arguments[kTargetHost]);
  require(host.find_first_of("/@?#") == std::string::npos && std::ranges::count(host, ':') != 1,
          "--target_host takes a name or an address alone; give a port with --target_port, or give a URL");
  const http::Url url{arguments[kTls], host, static_cast<std::uint16_t>(arguments[kTargetPort])};
  return for_flag(kTargetHost.name, [&] { return http::parse_url(url.text()); });
}

void plan_url(Planning& planning) {
  using Named = Planning::Named;
  const CommandLine& arguments = planning.arguments;
  const std::optional<std::string> url = take_url(planning);
  if (!url) {
    if (arguments.given(kTargetHost) || arguments.given(kTargetPort)) planning.named = Named::kServer;
    planning.basis.url = url_from_parts(arguments);
    return;
  }
  require(!arguments.given(kTargetHost), "--target_host and a URL contradict each other: give one");
  require(!arguments.given(kTargetPort), "--target_port and a URL contradict each other: give one");
  const bool needs_scheme = arguments[kTls] && url->find("://") == std::string::npos;
  planning.basis.url = http::parse_http_or_websocket_url((needs_scheme ? "https://" : "") + *url);
  planning.named = spells_out_path(*url) ? Named::kUrlWithPath : Named::kUrl;
}

void plan_proxy(Planning& planning) {
  const http::Proxy& proxy = planning.client.proxy.emplace(planning.arguments[kProxy]);
  planning.config["proxy"] = printable(proxy.address.text());
  const std::string credentials = http::parse_url(planning.arguments.values(kProxy).back()).credentials;
  if (credentials.empty()) return;
  planning.basis.secrets.push_back(proxy.authorization.substr(proxy.authorization.find(' ') + 1));
  planning.basis.secrets.push_back(credentials.substr(credentials.find(':') + 1));
}

void plan_tls(Planning& planning) {
  const CommandLine& arguments = planning.arguments;
  const bool is_tls = planning.client.url.tls;
  require(arguments.find(kTls).value_or(is_tls) == is_tls,
          "--tls and the URL contradict each other: its scheme already says whether to use TLS");
  if (arguments[kInsecure]) arguments.forbid_together(kInsecure, {kCaCert}, "either verify or do not");
  for (const Option& part : {kClientKey, kPassphraseFile})
    require(!arguments.given(part) || arguments.given(kClientCert),
            fmt::format("--{} needs --client_cert", part.name));
  // Going on in the clear would measure something other than what was meant.
  require(is_tls || !arguments.given(kClientCert), "--client_cert needs --tls or an https:// URL");
  planning.client.tls = {.verify = !arguments[kInsecure],
                         .ca_file = arguments[kCaCert],
                         .certificate_file = arguments[kClientCert],
                         .key_file = arguments[kClientKey],
                         .server_name = arguments[kTlsServerName],
                         .resume = arguments[kTlsResumption]};
  if (const auto file = arguments.find(kPassphraseFile))
    planning.client.tls.key_passphrase =
        for_flag(kPassphraseFile.name, [&] { return net::read_passphrase(*file); });
  planning.config["tls"] = is_tls;
  if (!is_tls) return;
  planning.config["insecure"] = arguments[kInsecure];
  planning.config["tls_resumption"] = arguments[kTlsResumption];
  planning.config["client_cert"] = arguments.given(kClientCert);
}

}  // namespace

FlagGroup target_flags() {
  return {"Target",
          {kUrl, kTargetHost, kTargetPort, kTls, kHttp2, kKeepAlive, kResend, kTimeout, kSourceAddress,
           kProxy, kUnixSocket, kConnectTo}};
}

FlagGroup tls_flags() {
  return {"TLS",
          {kCaCert, kInsecure, kClientCert, kClientKey, kPassphraseFile, kTlsServerName, kTlsResumption}};
}

void plan_target(Planning& planning) {
  const CommandLine& arguments = planning.arguments;
  http::ClientSettings& client = planning.client;
  plan_url(planning);
  client.http2 = arguments[kHttp2];
  client.keep_alive = arguments[kKeepAlive];
  client.resend = arguments[kResend];
  client.timeout = arguments[kTimeout];
  client.spread_over_addresses = true;
  const std::string sources = arguments[kSourceAddress];
  for (const std::string_view address : split(sources, ',')) client.source_addresses.emplace_back(address);
  arguments.forbid_together(kUnixSocket, {kProxy, kConnectTo, kSourceAddress},
                            "a Unix socket is reached by its path alone");
  if (arguments.given(kProxy)) plan_proxy(planning);
}

void plan_route(Planning& planning) {
  http::ClientSettings& client = planning.client;
  client.url = planning.basis.url;
  planning.config["url"] = printable(shown_value("url", client.url.text()), 2000);
  plan_tls(planning);
  client.unix_socket = planning.arguments[kUnixSocket];
  if (!client.unix_socket.empty())
    for_flag(kUnixSocket.name, [&] { return net::Endpoint::of_unix_socket(client.unix_socket); });
  if (const auto place = planning.arguments.find(kConnectTo)) {
    client.connect_to =
        for_flag(kConnectTo.name, [&] { return http::parse_host_and_port(*place, client.destination()); });
    planning.config["connect_to"] = printable(client.connect_to->text());
  }
  for (const auto [name, value] : planning.basis.headers) planning.note_header(name, value);
}

}  // namespace hello::load
