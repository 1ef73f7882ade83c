#include "http/client/target.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hello::http {
namespace {

std::string_view tls_hint(std::string_view detail) {
  const auto mentions = [&](std::string_view part) { return detail.find(part) != std::string_view::npos; };
  if (mentions("mismatch"))
    return "Use a name that is in the certificate, or --tls_server_name, or --insecure.";
  if (mentions("verify failed"))
    return "Give --ca_cert the CA that signed it, or the certificate itself if self-signed; or skip the "
           "check with --insecure.";
  if (mentions("wrong version") || mentions("packet length"))
    return "It seems to speak plain HTTP: use http://, or leave out --tls.";
  if (mentions("application protocol"))
    return "The server does not speak the version of HTTP asked for; see --http2.";
  if (mentions("did not end"))
    return "Check that the port speaks HTTPS. If it does, the generator or the server is short of CPU time "
           "for "
           "so many handshakes at once: use fewer connections, or a longer --timeout.";
  if (mentions("alert"))
    return "The server may want a client certificate, or another: see --client_cert and --client_key.";
  return "Check that the port speaks HTTPS.";
}

}  // namespace

Target::Target(ClientSettings client_settings)
    : settings(std::move(client_settings)), endpoints(net::resolve(settings.url.host, settings.url.port)) {
  for (const std::string& address : settings.source_addresses)
    sources.push_back(net::resolve(address, 0).front());
  if (!sources.empty()) {
    std::erase_if(endpoints,
                  [&](const net::Endpoint& endpoint) { return endpoint.is_v6() != sources[0].is_v6(); });
    if (endpoints.empty()) throw UsageError("--source_address and the target are not both IPv4 or both IPv6");
  }
  if (!settings.url.tls) return;
  if (settings.tls.server_name.empty()) settings.tls.server_name = settings.url.host;
  settings.tls.http2 = settings.http2;
  tls.emplace(settings.tls);
}

std::string Target::explain(const std::string& cause, const std::string& detail, int error) const {
  std::string hint;
  if (cause == "tls") {
    hint = tls_hint(detail);
  } else if (error == EMFILE || error == ENFILE) {
    hint = "Raise the limit on open files with 'ulimit -n'.";
  } else if (error == EADDRNOTAVAIL && !sources.empty()) {
    hint = "Check that --source_address is one of this machine's.";
  } else if (error == 0) {
    hint = settings.http2 ? "Leave out --http2 to use HTTP/1.1, or check whether the port wants https://."
                          : "Check that the port speaks HTTP, and whether it wants https://.";
  } else if (endpoints.front().is_loopback()) {
    hint = fmt::format(
        "Is the server running, on port {}? A remote hello also needs --address=0.0.0.0 and an open "
        "firewall.",
        settings.url.port);
  } else {
    hint = fmt::format(
        "Is the server running? A remote hello needs --address=0.0.0.0, and the firewall must let port {} "
        "through.",
        settings.url.port);
  }
  return fmt::format("cannot connect to {}: {}.\n{}", printable(settings.url.authority()), detail, hint);
}

}  // namespace hello::http
