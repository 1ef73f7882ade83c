#include "http/client/target.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "http/client/client_codec.hpp"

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
           "for so many handshakes at once: use fewer connections, or a longer --timeout.";
  if (mentions("alert"))
    return "The server may want a client certificate, or another: see --client_cert and --client_key.";
  return "Check that the port speaks HTTPS.";
}

std::string_view proxy_hint(std::string_view detail) {
  if (detail.ends_with("407") || detail.ends_with("401"))
    return "Give the proxy's credentials as --proxy=http://NAME:PASSWORD@HOST:PORT.";
  if (detail.ends_with("403") || detail.ends_with("405"))
    return "The proxy must allow CONNECT to that host and port.";
  return "Check that --proxy names an HTTP proxy, and that the proxy can reach the server.";
}

std::string_view websocket_hint(std::string_view detail) {
  const auto mentions = [&](std::string_view part) { return detail.find(part) != std::string_view::npos; };
  if (mentions("status 401") || mentions("status 403"))
    return "Give credentials with --user or --header. Some services also want an Origin header.";
  if (mentions("subprotocol"))
    return "Offer one that the service speaks, like --header='Sec-WebSocket-Protocol: chat'.";
  return "Check the path (hello's is /ws), whether the port wants wss://, and that any proxy passes on "
         "Upgrade.";
}

std::string connect_hint(const Target& target, std::string_view detail, int error) {
  const ClientSettings& settings = target.settings;
  if (error == 0 && settings.url.websocket) return std::string(websocket_hint(detail));
  if (error == EMFILE || error == ENFILE) return "Raise the limit on open files with 'ulimit -n'.";
  if (error == EADDRNOTAVAIL && !target.sources.empty())
    return "Check that --source_address is one of this machine's.";
  if (error == 0) {
    return settings.http2 ? "Leave out --http2 to use HTTP/1.1, or check whether the port wants https://."
                          : "Check that the port speaks HTTP, and whether it wants https://.";
  }
  if (settings.proxy) return "Is the proxy running?";
  if (!settings.unix_socket.empty())
    return error == EACCES ? "Connecting needs permission to write to the socket's file."
                           : "Is the server running, on that socket?";
  const std::uint16_t port = settings.destination().port;
  if (target.endpoints.front().is_loopback()) {
    return fmt::format(
        "Is the server running, on port {}? A remote hello also needs --address=0.0.0.0 and an open "
        "firewall.",
        port);
  }
  return fmt::format(
      "Is the server running? A remote hello needs --address=0.0.0.0, and the firewall must let port {} "
      "through.",
      port);
}

/// What stands between us and the URL's host, for a message.
std::string route_of(const ClientSettings& settings) {
  std::string route;
  if (!settings.unix_socket.empty()) route = " at unix:" + settings.unix_socket;
  if (settings.connect_to) route = " at " + settings.connect_to->text();
  if (settings.proxy) route += " through the proxy " + settings.proxy->address.text();
  return route;
}

std::vector<net::Endpoint> first_hop(const ClientSettings& settings) {
  if (!settings.unix_socket.empty()) return {net::Endpoint::of_unix_socket(settings.unix_socket)};
  const HostAndPort hop = settings.proxy ? settings.proxy->address : settings.destination();
  return net::resolve(hop.host, hop.port);
}

}  // namespace

std::string_view ClientSettings::protocol_name() const {
  return protocol ? protocol->name() : http2 ? "HTTP/2" : "HTTP/1.1";
}

ClientSettings ClientSettings::for_origin(const Url& other) const {
  ClientSettings result = *this;
  result.url = other;
  if (same_origin(other, url)) return result;
  result.tls = {.verify = tls.verify, .ca_file = tls.ca_file, .resume = tls.resume};
  result.unix_socket.clear();
  result.connect_to.reset();
  if (result.proxy) result.proxy->always_tunnels = false;
  return result;
}

Target::Target(ClientSettings client_settings)
    : settings(std::move(client_settings)), endpoints(first_hop(settings)) {
  for (const std::string& address : settings.source_addresses)
    sources.push_back(net::resolve(address, 0).front());
  if (!sources.empty()) {
    std::erase_if(endpoints,
                  [&](const net::Endpoint& endpoint) { return endpoint.is_v6() != sources[0].is_v6(); });
    if (endpoints.empty()) throw UsageError("--source_address and the target are not both IPv4 or both IPv6");
  }
  rotation = AddressRotation(endpoints, settings.spread_over_addresses, settings.first_address_turn);
  if (settings.proxy && !settings.tunnels())
    forwarding = Forwarding{"http://" + settings.url.authority(), settings.proxy->authorization_line()};
  if (!settings.url.tls) return;
  std::string& name = settings.tls.server_name;
  if (name.empty()) name = settings.url.host;
  // A final dot is for the resolver. Neither SNI (RFC 6066, 3) nor a certificate has one.
  if (name.size() > 1 && name.ends_with('.')) name.pop_back();
  settings.tls.http2 = settings.http2;
  tls.emplace(settings.tls);
}

std::string Target::explain(const std::string& cause, const std::string& detail, int error) const {
  const bool blames_proxy = detail.starts_with("the proxy ");
  const std::string hint = cause == "tls" ? std::string(tls_hint(detail))
                           : blames_proxy ? std::string(proxy_hint(detail))
                                          : connect_hint(*this, detail, error);
  return fmt::format("cannot connect to {}: {}.\n{}",
                     printable(settings.url.authority() + (blames_proxy ? "" : route_of(settings)), 400),
                     detail, hint);
}

}  // namespace hello::http
