#pragma once

#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "http/body.hpp"
#include "http/headers.hpp"

namespace hello::http {

class BodyStream;

/// How a request tells the server where its body ends.
enum class BodyFraming : std::uint8_t {
  kUsual,    ///< By Content-Length, which a request such as a GET has only if its body is not empty.
  kLength,   ///< By Content-Length, whatever the method.
  kChunked,  ///< In chunks, or in HTTP/2 by the end of the stream, where `kUsual` would send a length.
};

struct ClientRequest {
  std::string method = "GET";
  std::string target = "/";
  Headers headers;  ///< With Host. The fields that frame the body are added.
  Body body;
  /// If set, the body is written piece by piece with `ClientConnection::write`, in place of `body`.
  BodyStream* stream = nullptr;
  /// The headers ask HTTP/1.1 to switch protocols. After a 101, `stream` carries bytes to the server,
  /// `Call::on_body` brings the server's, and the server's close completes the call.
  bool upgrade = false;
  /// If not empty, HTTP/1.1 writes these bytes, unchanged, as the request line and header, and then `body`
  /// with no framing of its own. `method` must agree with them. HTTP/2 does not use them.
  std::string_view raw_head;
  BodyFraming framing = BodyFraming::kUsual;  ///< Of `body`.
  bool closes_connection = false;             ///< No request follows it on its socket.

  bool is(std::string_view name) const { return name == method; }

  /// Whether it has a `body` to frame, even an empty one.
  bool has_whole_body() const {
    return stream == nullptr &&
           (!body.empty() || is("POST") || is("PUT") || is("PATCH") || framing == BodyFraming::kLength);
  }
  bool declares_length() const { return framing != BodyFraming::kChunked && has_whole_body(); }
  bool sends_body_in_chunks() const {
    return framing == BodyFraming::kChunked && raw_head.empty() && has_whole_body();
  }

  /// Whether sending it twice does no more than sending it once (RFC 9110, 9.2.2).
  bool is_idempotent() const {
    return is("GET") || is("HEAD") || is("PUT") || is("DELETE") || is("OPTIONS") || is("TRACE");
  }
};

/// Why a request got no complete response, or a connection could not be made.
struct Failure {
  /// `connect`, `tls`, `timeout`, `closed`, `truncated`, `malformed`, `reset`, or `reset_` and an HTTP/2
  /// error's name.
  std::string cause;
  std::string detail;  ///< Already `printable`.
  int error = 0;       ///< errno, if there was one.
  /// The connection had answered before, and ended without a byte of this answer. The request may have
  /// crossed the server's close on the wire.
  bool may_be_close_race = false;
  TimePoint attempt_began;  ///< For a failure to open a connection.
};

/// How a call with a complete response ended.
struct Completion {
  TimePoint time;               ///< When both the response and the upload were over.
  std::uint64_t body_sent = 0;  ///< How much of the request's body the server took.
};

/// One request on its way, and the receiver of its response: a head, data, trailers and an end, in that
/// order. Each `send` ends in exactly one `on_complete` or `on_failure`, unless it is cancelled. The
/// callbacks must not call the connection.
class Call {
 public:
  /// The final response begins; interim ones are passed over. `first_byte` is when its first byte was read.
  /// In a protocol that has no status, `status` is 0.
  virtual void on_status(int status, TimePoint first_byte) = 0;
  virtual void on_field(std::string_view name, std::string_view value) = 0;
  /// It may be left out if the response ends there.
  virtual void on_head_end() {}
  virtual void on_body(std::string_view piece) = 0;
  virtual void on_trailer(std::string_view /*name*/, std::string_view /*value*/) {}
  /// The server has answered a `probe`.
  virtual void on_alive() {}
  virtual void on_complete(const Completion& completion) = 0;
  virtual void on_failure(const Failure& failure) = 0;

  /// If set, the request is sent with this as its `traceparent` field.
  const std::string* traceparent = nullptr;

  const ClientRequest& request() const { return *request_; }
  /// How often the request has been written after the first time.
  std::uint32_t resends() const { return attempts_.writes - (attempts_.writes > 0 ? 1 : 0); }

 protected:
  virtual ~Call() = default;

 private:
  friend class ClientCodec;
  friend class ClientConnection;

  struct Attempts {
    std::uint64_t order = 0;           ///< Among the calls of its connection.
    std::uint64_t responses_seen = 0;  ///< The connection's count when the server last turned this call away.
    std::uint32_t writes = 0;
    std::uint16_t refusals = 0;  ///< Since the connection last got a response.
    bool resent_after_race = false;
  };

  const ClientRequest* request_ = nullptr;
  Attempts attempts_;
};

inline constexpr std::uint32_t kMaxResponseHeaderSize = 256 * 1024;

}  // namespace hello::http
