#pragma once

#include <any>
#include <memory>
#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "http/body.hpp"
#include "http/headers.hpp"
#include "http/server/memory_budget.hpp"
#include "net/event_loop.hpp"

// All that a route sees. Nothing here tells HTTP/1.1 from HTTP/2, or plain from TLS.

namespace hello::http {

struct Request {
  std::string_view method;
  std::string_view path;   ///< As sent, still percent-encoded.
  std::string_view query;  ///< Without the `?`.
  Headers headers;
  std::string_view body;  ///< Whole, and without its chunking. Empty if a `StreamHandler` took it.
  Headers trailers;
};

struct Response {
  enum class Delivery {
    kNormal,
    kTruncate,  ///< Declare the whole body, send half of it, and end.
    kReset,     ///< Abort instead of answering.
    kStall,     ///< Never answer.
    /// Send the body's bytes in place of a response, and close. HTTP/2 resets the stream without a head.
    kRawBytes,
    /// Send the head, then the body's bytes where a chunk should be, and close. In HTTP/2 it is kTruncate.
    kBadChunk,
  };

  int status = 200;
  std::string_view content_type;  ///< A string literal, or text that lives as long. Empty for none.
  Headers headers;                ///< Date, Content-Type and framing are added.
  /// May refer to the request's body, to `storage`, or to text that lives as long as the server. It is left
  /// out where HTTP has none: after HEAD, 204, 205 and 304.
  Body body;
  std::string storage;
  std::shared_ptr<const void> owner;  ///< If set, `content_type` and `body` may refer to what it keeps alive.
  /// Sent after a whole body over HTTP/2. HTTP/1.1 has no place for them after a body of declared length.
  Headers trailers;
  Duration delay{};  ///< Waited after `respond`, on a timer.
  Delivery delivery = Delivery::kNormal;
  bool is_error = false;  ///< It was made by `set_error`, so `storage` names the cause.

  bool may_have_body() const { return status >= 200 && status != 204 && status != 205 && status != 304; }

  /// Makes it an error whose body is one line that names the cause. Text from a peer must be `printable`.
  void set_error(int error_status, std::string_view cause);
};

/// The other end of a connection.
struct Peer {
  std::string address;           ///< Without the port.
  bool has_certificate = false;  ///< It presented a client certificate, which was verified.
  std::any state;                ///< The handler's, for as long as the connection lasts.
};

/// A route's side of an exchange whose request or response comes in pieces. The exchange owns it, and
/// destroys it when the response has left or the peer has gone, so a timer inside it needs no other care.
class StreamHandler {
 public:
  virtual ~StreamHandler() = default;

  /// A piece of the request's body or, after a 101, of the bytes that follow it.
  virtual void on_data(std::string_view /*piece*/) {}
  /// The peer has sent all of those. The request's trailers are set.
  virtual void on_end() {}
  /// The response's head is on its way, so pieces may be written. Called again when there is room after
  /// `write` has returned false. Not called for a response that can have no body, as after HEAD.
  virtual void on_writable() {}
};

/// One request and its response. Used on its own event loop only.
class Exchange {
 public:
  const Request& request() const { return request_; }
  Response& response() { return response_; }
  virtual Peer& peer() = 0;

  /// Sends `response()`, whole. The exchange must not be used after this.
  virtual void respond() = 0;

  /// Hands the rest of the exchange to `handler`. From then on only the handler may use the exchange. Called
  /// during `on_header`, it has the handler get the request's body, of any size, in place of `on_request`.
  /// With `respond_in_pieces` the head of `response()` is sent now; a status of 101 upgrades an HTTP/1.1
  /// connection. Otherwise the handler calls `respond` when it is ready. If a response in pieces has a
  /// `body`, its size is declared, and the pieces must add up to that.
  virtual void stream(std::unique_ptr<StreamHandler> handler, bool respond_in_pieces) = 0;

  /// Adds a piece to a response that is sent in pieces. Returns false if the peer has fallen behind: the
  /// piece is taken, but the next should wait for `on_writable`. A response whose unsent pieces outgrow the
  /// memory budget is cancelled.
  virtual bool write(std::string_view piece) = 0;
  /// Ends a response that is sent in pieces. HTTP/1.0 has no place for the trailers.
  virtual void finish(const Headers& trailers) = 0;
  /// Breaks off a response that is sent in pieces, so that the peer sees that it is incomplete.
  virtual void cancel() = 0;

  void refuse(int status, std::string_view cause) {
    response_.set_error(status, cause);
    respond();
  }

  /// Counts `bytes` that the handler holds for this exchange against the server's memory budget, until the
  /// response has left. If they do not fit, it answers 503 and returns false.
  [[nodiscard]] virtual bool reserve(std::size_t bytes) = 0;

 protected:
  ~Exchange() = default;

  Request request_;
  Response response_;
};

/// Answers requests. Each event loop has its own.
class RequestHandler {
 public:
  virtual ~RequestHandler() = default;

  /// The header is complete, and a body is to follow. To spare the body, the handler may respond during this
  /// call; `on_request` is then not called.
  virtual void on_header(Exchange& /*exchange*/) {}

  /// The request is complete. The handler calls `respond` once, now or later; until then the exchange stays
  /// valid, even if the connection does not.
  virtual void on_request(Exchange& exchange) = 0;

  /// An error is being sent, be it the handler's or the server's own. The request's path may be all that is
  /// left of it.
  virtual void on_refusal(Exchange& /*exchange*/) {}
};

/// What a handler is given to work with. Both outlive it.
struct LoopResources {
  unsigned index;  ///< From 0, among the server's loops.
  net::EventLoop& loop;
  MemoryBudget::Share& memory;
};

using HandlerFactory = std::function<std::unique_ptr<RequestHandler>(const LoopResources&)>;

}  // namespace hello::http
