#include "ws/handshake.hpp"

#include <fmt/format.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <algorithm>

#include "base/text.hpp"
#include "http/server/exchange.hpp"

namespace hello::http::ws {
namespace {

constexpr std::size_t kKeySize = 16;

bool lists(const Headers& headers, std::string_view name, std::string_view token) {
  const std::string values = headers.joined(name);
  return std::ranges::any_of(split(values, ','), [&](std::string_view item) { return iequals(item, token); });
}

bool refuse(Response& response, int status, std::string_view cause) {
  response.set_error(status, cause);
  return false;
}

}  // namespace

std::string accept_value(std::string_view key) {
  const std::string text = fmt::format("{}258EAFA5-E914-47DA-95CA-C5AB0DC85B11", key);
  unsigned char digest[SHA_DIGEST_LENGTH];
  SHA1(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest);
  return to_base64({reinterpret_cast<const char*>(digest), sizeof digest});
}

bool answer_handshake(const Request& request, Response& response) {
  const Headers& asked = request.headers;
  if (request.method != "GET" || !lists(asked, "Upgrade", "websocket") ||
      !lists(asked, "Connection", "upgrade")) {
    return refuse(response, 400,
                  "this path takes only a WebSocket: a GET over HTTP/1.1 with 'Upgrade: websocket' and "
                  "'Connection: Upgrade', which a proxy must pass on");
  }
  if (asked.joined("Sec-WebSocket-Version") != "13") {
    response.headers.add("Sec-WebSocket-Version", "13");
    return refuse(response, 426, "Sec-WebSocket-Version must be 13");
  }
  const std::string key = asked.joined("Sec-WebSocket-Key");
  if (from_base64(key).value_or("").size() != kKeySize)
    return refuse(response, 400, "Sec-WebSocket-Key must be 16 bytes in base64");
  const std::string offers = asked.joined(kSubprotocolField);
  const auto subprotocols = split(offers, ',');
  if (!std::ranges::all_of(subprotocols, is_token))
    return refuse(response, 400, "Sec-WebSocket-Protocol must be names with commas between them");

  response.status = 101;
  response.headers.add("Upgrade", "websocket");
  response.headers.add("Sec-WebSocket-Accept", accept_value(key));
  if (!subprotocols.empty()) response.headers.add(kSubprotocolField, subprotocols.front());
  return true;
}

std::string random_key() {
  std::string bytes(kKeySize, '\0');
  RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), kKeySize);
  return to_base64(bytes);
}

ClientHandshake::ClientHandshake(const ClientRequest& request, net::Buffer& output)
    : request_(request),
      parser_(Http1Parser::Reads::kResponses, *this, kMaxResponseHeaderSize),
      key_(random_key()) {
  output.append(
      fmt::format("GET {} HTTP/1.1\r\n{}Upgrade: websocket\r\nConnection: Upgrade\r\n"
                  "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: {}\r\n\r\n",
                  request.target, request.headers.lines(), key_));
}

bool ClientHandshake::read(std::string_view& input) {
  while (!input.empty() && !failure_) {
    const Http1Parser::Progress progress = parser_.parse(input);
    if (failure_ || progress == Http1Parser::Progress::kNeedMore) break;
    if (progress == Http1Parser::Progress::kFailed) {
      failure_ = {"malformed",
                  "the answer to the WebSocket handshake is not HTTP: " + parser_.failure().text};
    } else if (status_ == 101) {
      return true;
    }
  }
  return false;
}

void ClientHandshake::on_status_line(int status) {
  status_ = status;
  fields_.clear();
  // The body is not quoted, since it could repeat the request's credentials.
  if (status / 100 != 1)
    failure_ = {"status", fmt::format("the WebSocket handshake got status {}, not 101", status)};
}

void ClientHandshake::on_header_end(const Http1Parser::Framing& /*framing*/) {
  if (status_ != 101) return;
  if (const std::string fault = fault_in_answer(fields_, request_.headers, key_); !fault.empty())
    failure_ = {"malformed", "the answer to the WebSocket handshake " + fault};
}

std::string fault_in_answer(const Headers& fields, const Headers& request, std::string_view key) {
  if (!lists(fields, "Connection", "upgrade") || !iequals(fields.joined("Upgrade"), "websocket"))
    return "lacks 'Upgrade: websocket' or 'Connection: Upgrade'";
  if (fields.joined("Sec-WebSocket-Accept") != accept_value(key))
    return "has a Sec-WebSocket-Accept that does not match the key";
  if (const std::string extensions = fields.joined("Sec-WebSocket-Extensions"); !extensions.empty())
    return fmt::format("names the extension '{}', which was not offered", printable(extensions, 60));

  const std::string offers = request.joined(kSubprotocolField);
  const std::string picked = fields.joined(kSubprotocolField);
  // Browsers fail here too: the server would speak something other than what was asked for.
  if (picked.empty()) return offers.empty() ? "" : "picks none of the offered subprotocols";
  if (std::ranges::count(split(offers, ','), picked) == 0)
    return fmt::format("picks the subprotocol '{}', which was not offered", printable(picked, 60));
  return {};
}

}  // namespace hello::http::ws
