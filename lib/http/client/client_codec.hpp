#pragma once

#include <memory>
#include <optional>

#include "http/client/call.hpp"
#include "http/client/proxy.hpp"
#include "net/transport.hpp"

namespace hello::http {

struct ClientSettings;

/// One version of HTTP, or WebSocket, on the client's side of one socket. It turns calls into bytes, and
/// bytes into the calls' events.
class ClientCodec {
 public:
  /// Decides what becomes of a call whose response never began. Called from inside the codec.
  class Owner {
   public:
    /// The server provably did not act on the request, so it may be sent again.
    virtual void on_unprocessed(Call& call) = 0;
    /// The request was written, and the connection ended before any byte of its response.
    virtual void on_unanswered(Call& call, Failure failure) = 0;
    /// The server has done wrong while no call was there to fail for it.
    virtual void on_fault(const Failure& failure) = 0;
    /// The codec has more to transmit, or a timer of its own has ended calls.
    virtual void on_change() = 0;

   protected:
    ~Owner() = default;
  };

  ClientCodec(net::Transport& transport, Owner& owner) : transport_(transport), owner_(owner) {}
  virtual ~ClientCodec() = default;

  /// Whether the server is known to speak this version.
  virtual bool established() const = 0;
  /// Whether the connection is good for more requests, now or once others have ended.
  virtual bool is_reusable() const = 0;
  /// Whether it has room for a request now.
  virtual bool can_send() const = 0;

  /// Nothing is written before `transmit`.
  virtual void send(Call& call) = 0;
  /// The call's body stream has more to send.
  virtual void resume(Call& /*call*/) {}
  /// Asks the server for a sign of life, if the protocol has a way to.
  virtual void probe() {}
  /// Forgets a call, without a callback.
  virtual void cancel(Call& call) = 0;
  /// For a call whose time is up. If the response is known to be lost rather than late, it forgets the call,
  /// keeps the connection, and returns the failure for the caller to report.
  virtual std::optional<Failure> give_up(Call& /*call*/) { return std::nullopt; }
  /// The socket is about to be closed. Tells the server, if the protocol asks for that.
  virtual void say_goodbye() {}

  /// Returns how many bytes it used.
  virtual std::size_t receive(std::string_view bytes, TimePoint now) = 0;
  virtual void transmit() = 0;
  virtual void on_end(const net::TransportEnd& end) = 0;

  /// While `has_early_answer`, call this now and then. It completes the calls whose uploads have arrived, or
  /// have not moved for `patience`.
  virtual void review_uploads(TimePoint now, Duration patience) = 0;
  /// Whether a response is complete while the server has yet to take the rest of the request's body.
  bool has_early_answer() const { return early_answers_ > 0; }

  std::size_t in_flight() const { return in_flight_; }
  /// How many final responses have begun.
  std::uint64_t responses() const { return responses_; }

  /// Set once the connection is of no more use, when no call is left.
  const std::optional<Failure>& ending() const { return ending_; }

 protected:
  /// What has come of one response.
  struct ResponseProgress {
    int status = 0;  ///< 0 until the final response begins.
    std::uint64_t declared_size = 0;
    std::uint64_t received_size = 0;
  };

  /// Tells an upload that is slow from one that the server has stopped reading.
  struct UploadWatch {
    std::uint64_t position = 0;
    TimePoint moved_at;

    bool has_stalled(std::uint64_t new_position, TimePoint now, Duration patience) {
      if (std::exchange(position, new_position) != new_position) moved_at = now;
      return now - moved_at >= patience;
    }
  };

  static void count_write(Call& call) { ++call.attempts_.writes; }

  /// Why a response that had got as far as `response` is lost when the connection ends.
  static Failure describe(const net::TransportEnd& end, const ResponseProgress& response);

  /// The position on the wire up to which requests may have reached the server before `end`.
  std::uint64_t delivered_before(const net::TransportEnd& end) const;

  net::Transport& transport_;
  Owner& owner_;
  std::size_t in_flight_ = 0;
  std::size_t early_answers_ = 0;
  std::uint64_t responses_ = 0;
  std::optional<Failure> ending_;
};

/// `forwarding`, if not null, addresses the requests to a proxy. It must outlive the codec.
std::unique_ptr<ClientCodec> make_http1_client_codec(net::Transport& transport, ClientCodec::Owner& owner,
                                                     bool keep_alive, const Forwarding* forwarding = nullptr);
std::unique_ptr<ClientCodec> make_http2_client_codec(net::Transport& transport, ClientCodec::Owner& owner,
                                                     bool keep_alive);

/// A protocol that takes each connection over, in place of HTTP. All threads share it.
class Protocol {
 public:
  virtual ~Protocol() = default;

  virtual std::string_view name() const = 0;
  virtual std::unique_ptr<ClientCodec> make_codec(net::Transport& transport, ClientCodec::Owner& owner,
                                                  const ClientSettings& settings) const = 0;
};

}  // namespace hello::http
