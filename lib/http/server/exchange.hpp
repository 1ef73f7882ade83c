#pragma once

#include <any>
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
  std::string_view body;  ///< Whole, and without its chunking.
};

struct Response {
  enum class Delivery {
    kNormal,
    kTruncate,  ///< Declare the whole body, send half of it, and end.
    kReset,     ///< Abort instead of answering.
    kStall,     ///< Never answer.
  };

  int status = 200;
  std::string_view content_type;  ///< Text that lives for good. Empty for none.
  Headers headers;                ///< Date, Content-Type and framing are added.
  /// May refer to the request's body, to `storage`, or to text that lives as long as the server. It is left
  /// out where HTTP has none: after HEAD, 204 and 304.
  Body body;
  std::string storage;
  Duration delay{};  ///< Waited after `respond`, on a timer.
  Delivery delivery = Delivery::kNormal;

  bool may_have_body() const { return status != 204 && status != 304; }

  /// Makes it an error whose body is one line that names the cause. Text from a peer must be `printable`.
  void set_error(int error_status, std::string_view cause);
};

/// The other end of a connection.
struct Peer {
  std::string address;           ///< Without the port.
  bool has_certificate = false;  ///< It presented a client certificate, which was verified.
  std::any state;                ///< The handler's, for as long as the connection lasts.
};

/// One request and its response. Used on its own event loop only.
class Exchange {
 public:
  const Request& request() const { return request_; }
  Response& response() { return response_; }
  virtual Peer& peer() = 0;

  /// Sends `response()`. The exchange must not be used after this.
  virtual void respond() = 0;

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
};

/// What a handler is given to work with. Both outlive it.
struct LoopResources {
  unsigned index;  ///< From 0, among the server's loops.
  net::EventLoop& loop;
  MemoryBudget::Share& memory;
};

using HandlerFactory = std::function<std::unique_ptr<RequestHandler>(const LoopResources&)>;

}  // namespace hello::http
