#pragma once

#include <string>
#include <string_view>

#include "http/client/proxy.hpp"
#include "http/h1/parser.hpp"

namespace hello::http {

/// The CONNECT request that asks `proxy` for a tunnel to `destination` (RFC 9110, 9.3.6).
std::string tunnel_request(const Proxy& proxy, const HostAndPort& destination);

/// Reads a proxy's answer to CONNECT, up to the end of its header.
class TunnelAnswer final : private Http1Parser::Handler {
 public:
  enum class State { kIncomplete, kGranted, kRefused, kMalformed };

  TunnelAnswer();

  /// Removes from `input` what it has used. Once the tunnel is granted, the rest is from the server.
  State read(std::string_view& input);
  int status() const { return status_; }

 private:
  void on_status_line(int status) override { status_ = status; }
  void on_field(std::string_view, std::string_view) override {}
  void on_header_end(const Http1Parser::Framing&) override {}
  void on_body(std::string_view) override {}

  Http1Parser parser_;
  int status_ = 0;
};

}  // namespace hello::http
