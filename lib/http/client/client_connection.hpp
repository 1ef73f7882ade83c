#pragma once

#include <memory>
#include <vector>

#include "http/client/client_codec.hpp"
#include "http/client/dialer.hpp"

namespace hello::http {

class HttpClient;

/// One of an `HttpClient`'s connections. When its socket ends it opens another, and sends again the requests
/// that are safe to send again, oldest first.
class ClientConnection final : private net::Transport::Handler, private ClientCodec::Owner {
 public:
  /// Called from the event loop only, never from inside a call to the connection. They may call it.
  class Observer {
   public:
    /// Calls may have ended, or the connection may have opened or closed.
    virtual void on_progress(TimePoint now) = 0;
    /// An attempt to open has failed, and so have the calls that waited for it.
    virtual void on_open_failed(const Failure& failure, TimePoint now) = 0;

    /// The server has done wrong while no call was there to fail for it. This one must not call the
    /// connection.
    virtual void on_fault(const Failure& /*failure*/) {}

   protected:
    ~Observer() = default;
  };

  ClientConnection(HttpClient& client, Observer& observer);

  /// Whether a request would be written at once, or would make a connection on demand.
  bool can_send() const {
    if (state_ != State::kOpen) return state_ == State::kOnDemand;
    return waiting_.empty() && !transport_.peer_closed() && codec_->can_send();
  }
  /// Whether it is trying to open, or pausing between attempts.
  bool is_opening() const { return state_ <= State::kBackingOff; }
  /// Whether the next request must wait for a socket that is not open yet.
  bool awaits_new_socket() const {
    return is_opening() || (state_ == State::kOpen && (transport_.peer_closed() || !codec_->is_reusable()));
  }
  bool is_closed() const { return state_ == State::kClosed; }

  /// `call` and `request` must stay unchanged until the call ends. Nothing is written before `flush`. Unless
  /// `can_send`, the call waits for its turn.
  void send(Call& call, const ClientRequest& request);
  void flush();

  /// Adds to the body of a request that has a `stream`. Returns false if the writer should wait for room.
  bool write(Call& call, std::string_view piece);
  void finish(Call& call, const Headers& trailers = {});

  /// Gives up on a call, with no callback. In HTTP/1.1 that costs the socket, and the other calls on it.
  void cancel(Call& call);
  /// For a call whose time is up: fails it and returns true if its response is known to be lost, not late.
  bool fail_if_lost(Call& call);

  /// Over HTTP/2, sends a PING, whose answer reaches `on_alive` of every call in flight.
  void probe();

  /// Has the loop call the observer's `on_progress`.
  void report_progress_soon() { react_soon_.start_soon(); }

  /// Drops the socket and all calls, with no callback. The next `send` opens a new socket.
  void disconnect();
  /// The same, after writing what the socket takes at once.
  void hang_up();
  /// As `disconnect`, and the next socket resumes no TLS session, as if it were another client's.
  void start_afresh();
  /// The same, for good.
  void close();

  /// How many responses have begun, over all its sockets.
  std::uint64_t responses() const { return earlier_responses_ + (codec_ ? codec_->responses() : 0); }
  bool was_ever_open() const { return opened_at_ != kNever; }
  /// Inside a callback that brings bytes: when they arrived.
  TimePoint arrival() const { return transport_.arrival(); }

  /// How its socket came about, with the attempts that failed before. What has not happened is kNever.
  struct History {
    TimePoint began;
    TimePoint handshake_began;
    TimePoint opened;
    std::string_view address;
  };
  History history() const {
    if (opening_since_ == kNever) return {kNever, kNever, kNever};
    return {opening_since_, dialer_.handshake_began(), has_opened_since_ ? opened_at_ : kNever,
            dialer_.address()};
  }

 private:
  friend class HttpClient;

  enum class State : std::uint8_t { kNew, kOpening, kBackingOff, kOnDemand, kOpen, kClosed };

  void on_connected() override;
  void on_secured() override;
  std::size_t on_data(std::string_view bytes) override;
  void on_writable() override;
  void on_end(const net::TransportEnd& end) override;

  void on_unprocessed(Call& call) override;
  void on_unanswered(Call& call, Failure failure) override;
  void on_fault(const Failure& failure) override { observer_.on_fault(failure); }
  void on_change() override { react_soon_.start_soon(); }

  void open();
  std::size_t on_data_from_proxy(std::string_view bytes);
  void start_codec();
  void react(TimePoint now);
  void react_to_change(TimePoint now);
  void on_open_failed(const Failure& failure);
  void reopen(TimePoint now);
  void back_off();
  bool was_one_packet_answered() const;
  void drop_socket();
  void enqueue(Call& call);
  void resume(Call& call);
  void on_timer();

  std::uint64_t bytes_received() const { return transport_.bytes_received(); }
  std::uint64_t bytes_delivered() const { return transport_.bytes_delivered() - bytes_lost_; }

  HttpClient& client_;
  Observer& observer_;
  State state_ = State::kNew;
  bool used_ = false;             ///< A request was sent on this socket.
  bool has_opened_since_ = true;  ///< Since `opening_since_`.
  std::unique_ptr<ClientCodec> codec_;
  std::vector<Call*> waiting_;  ///< For a socket or for room on it, newest first.
  std::uint64_t calls_ = 0;
  net::Transport transport_;
  Dialer dialer_;
  net::Timer timer_;  ///< Ends a back-off, or has the uploads behind early answers reviewed.
  net::Timer react_soon_;
  Duration backoff_{};
  TimePoint opening_since_ = kNever;
  TimePoint opened_at_ = kNever;
  std::uint64_t attempts_ = 0;
  std::uint64_t earlier_responses_ = 0;
  std::uint64_t earlier_bytes_written_ = 0;
  std::uint64_t bytes_lost_ = 0;  ///< Written to earlier sockets, but never acknowledged.
};

}  // namespace hello::http
