#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "http/client/call.hpp"
#include "http/h1/parser.hpp"
#include "net/buffer.hpp"

// The HTTP/1.1 request and response that open a WebSocket (RFC 6455, section 4).

namespace hello::http {
struct Request;
struct Response;
}  // namespace hello::http

namespace hello::http::ws {

inline constexpr std::string_view kSubprotocolField = "Sec-WebSocket-Protocol";

/// The value of Sec-WebSocket-Accept that answers a Sec-WebSocket-Key.
std::string accept_value(std::string_view key);

/// Makes `response` the 101 that accepts `request`, with the first subprotocol that it offers. If the request
/// is no valid handshake, it makes `response` an error that says why, and returns false.
bool answer_handshake(const Request& request, Response& response);

/// A new value for Sec-WebSocket-Key.
std::string random_key();

/// What is wrong with the `fields` of a 101 that answers a `request` with `key`, or nothing.
std::string fault_in_answer(const Headers& fields, const Headers& request, std::string_view key);

/// The client's side: writes the request, then reads and judges the response.
class ClientHandshake final : private Http1Parser::Handler {
 public:
  /// `request` has the target and the user's headers, with Host. It outlives the handshake.
  ClientHandshake(const ClientRequest& request, net::Buffer& output);

  /// Removes the response's head from the front of `input`, and leaves any frames behind it. Returns whether
  /// the server has accepted. If not, there is a `failure`, or more input is needed.
  bool read(std::string_view& input);

  const std::optional<Failure>& failure() const { return failure_; }

 private:
  void on_status_line(int status) override;
  void on_field(std::string_view name, std::string_view value) override { fields_.add(name, value); }
  void on_header_end(const Http1Parser::Framing& framing) override;
  void on_body(std::string_view /*piece*/) override {}

  const ClientRequest& request_;
  Http1Parser parser_;
  std::string key_;
  int status_ = 0;
  Headers fields_;
  std::optional<Failure> failure_;
};

}  // namespace hello::http::ws
