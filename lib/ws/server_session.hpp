#pragma once

#include <functional>
#include <memory>

#include "http/server/exchange.hpp"
#include "ws/frame.hpp"

// All that a route sees of a WebSocket.

namespace hello::http::ws {

/// The server's end of an open WebSocket. It keeps the server's limits and deadlines, answers the peer's
/// Close, and stops reading from a peer that does not read. Once it is closing, it ignores these calls.
class ServerSession {
 public:
  /// Sends a message or a pong. The payload is copied if it cannot leave at once.
  virtual void send(const Message& message) = 0;
  /// Begins the closing handshake, behind what has been sent.
  virtual void close(const Close& why) = 0;

  // Faults, on purpose.
  /// Declares the whole message, sends half of it, and ends the connection without a Close.
  virtual void send_truncated(const Message& message) = 0;
  /// Ends the connection with a TCP reset.
  virtual void reset() = 0;

  /// Says that the handler keeps a message of `bytes`, to answer it later. That counts against the memory
  /// budget, and an orderly close waits for the `release`. If the budget is spent, it closes the connection
  /// and returns false.
  [[nodiscard]] virtual bool hold(std::size_t bytes) = 0;
  virtual void release(std::size_t bytes) = 0;

 protected:
  ~ServerSession() = default;
};

/// A route's side of a WebSocket. The session owns it, so a timer inside it needs no other care.
class MessageHandler {
 public:
  virtual ~MessageHandler() = default;

  /// A whole text or binary message. Payloads are valid during the call only.
  virtual void on_message(const Message& message) = 0;
  /// The handler answers with a pong of the same payload.
  virtual void on_ping(std::string_view payload) = 0;
};

using MessageHandlerFactory = std::function<std::unique_ptr<MessageHandler>(ServerSession&)>;

/// Answers a whole request: with 101, after which the connection is a WebSocket with a handler from
/// `make_handler`, or with an error if it is no valid handshake. The exchange must not be used after this.
void accept(Exchange& exchange, const MessageHandlerFactory& make_handler);

}  // namespace hello::http::ws
