#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/units.hpp"
#include "net/event_loop.hpp"
#include "net/tls_session.hpp"

namespace hello::net {

/// Why nothing more can be read from a transport.
struct TransportEnd {
  enum class Kind {
    kClosed,  ///< The peer is done writing. It may still be reading.
    kSocketError,
    kTlsError,
  };

  Kind kind = Kind::kClosed;
  int error = 0;  ///< errno, for kSocketError.
  std::string tls_error;

  bool is_failure() const { return kind == Kind::kSocketError || kind == Kind::kTlsError; }
  std::string text() const;
};

/// Carries bytes both ways over a socket, plain or inside TLS, with buffering and back-pressure. After
/// `close` it can be opened again.
class Transport final : private Watcher {
 public:
  /// Called from the event loop only, never from inside a call to the transport, and never after `close`. A
  /// handler may close the transport and open it again, but not destroy it.
  class Handler {
   public:
    /// The socket is connected, and any TLS handshake starts. After `connect` only.
    virtual void on_connected() {}
    /// The TLS handshake is complete. Not called without TLS.
    virtual void on_secured() = 0;
    /// Returns how many bytes it used. The rest come again, with more, or after `resume_reading`.
    virtual std::size_t on_data(std::string_view bytes) = 0;
    /// The transport is no longer congested.
    virtual void on_writable() = 0;
    virtual void on_end(const TransportEnd& end) = 0;

   protected:
    ~Handler() = default;
  };

  /// Writers should flush once this much is waiting.
  static constexpr std::size_t kFullOutput = 64 * kKiB;

  Transport(EventLoop& loop, Handler& handler);
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;

  /// `tls` is null for a plain transport.
  void accept(std::unique_ptr<Socket> socket, const TlsContext* tls);
  /// `source`, if not null, is the local address to use.
  void connect(const Endpoint& peer, const Endpoint* source, const TlsContext* tls, const TlsTicket& ticket);

  /// Begins a client's handshake on a transport that was connected without TLS, as through a proxy's tunnel.
  /// All bytes that have come so far must have been used.
  void start_tls(const TlsContext& tls, const TlsTicket& ticket);

  EventLoop& loop() const { return loop_; }
  bool is_open() const { return state_ != State::kClosed; }
  const TlsSession* tls() const { return tls_ ? &*tls_ : nullptr; }

  /// Bytes appended here leave at the next `flush`.
  Buffer& output() { return output_; }

  /// Takes as much of `bytes` as it can, which is none when congested. Large pieces are sent without a copy.
  std::size_t write_some(std::string_view bytes) {
    if (congested_) return 0;
    if (output_.size() + bytes.size() > kFullOutput) return write_through(bytes);
    output_.append(bytes);
    return bytes.size();
  }

  void flush();
  /// The same, but while the loop handles a batch of sockets, a small output leaves with theirs.
  void flush_soon();

  /// True from when the peer falls behind until `on_writable`. After `flush`, false means that all has left.
  bool congested() const { return congested_; }

  void pause_reading() { paused_ = true; }
  void resume_reading();

  /// Whether the peer has closed or reset. This is known before the bytes in front of the close are read.
  bool peer_closed() const { return peer_closed_; }

  /// Inside `on_data`: when the bytes arrived, as nearly as that is known.
  TimePoint arrival() const { return arrival_ == kNever ? loop_.now() : arrival_; }

  /// Allows larger reads, because the handler is sure to use this many bytes.
  void expect_bytes(std::uint64_t size) { expected_ = size; }

  /// Tells the peer that nothing follows what was flushed. Reading goes on.
  void end_output();

  /// Goes on in the clear after a failed handshake, to tell the peer why.
  void abandon_tls();

  void close();
  /// Closes with a TCP reset.
  void abort();

  // Bytes on the wire, over all the times that it was open.
  std::uint64_t bytes_received() const { return bytes_received_; }
  std::uint64_t bytes_written() const { return bytes_written_; }
  /// The written bytes plus those that wait in our buffers, which TLS has yet to make slightly longer.
  std::uint64_t bytes_queued() const { return bytes_written_ + output_.size() + ciphertext_.size(); }
  /// Those of the written bytes that the peer has acknowledged. Costs a system call.
  std::uint64_t bytes_delivered() const;

 private:
  enum class State : std::uint8_t { kClosed, kConnecting, kOpen, kEndingOutput };

  void on_ready(Readiness readiness) override;
  bool wants_read_ahead() const override;
  std::string_view release_output() override;
  void on_released_output_sent(ssize_t result) override { account_for_send(result, 0); }

  void continue_deferred_work();
  void finish_connecting();
  void continue_writing();
  void continue_reading(const Transfer* read_ahead = nullptr);
  void report_end();
  Transfer read();
  void use_read(const Transfer& read);
  void decrypt(std::string_view bytes);
  void deliver(std::string_view bytes);
  void deliver_after_unused(std::string_view bytes);
  void end_with(TransportEnd end);
  void watch(bool for_writing_too);
  std::size_t write_through(std::string_view bytes);
  void encrypt_output();
  std::size_t send(std::string_view bytes);
  std::size_t account_for_send(ssize_t result, std::size_t size_after_buffer);
  Buffer& wire() { return tls_ ? ciphertext_ : output_; }

  EventLoop& loop_;
  Handler& handler_;
  std::unique_ptr<Socket> socket_;
  Buffer output_;
  Buffer unused_input_;
  std::uint64_t bytes_received_ = 0;
  std::uint64_t bytes_written_ = 0;
  std::uint64_t expected_ = 0;
  TimePoint arrival_ = kNever;  ///< Of the read that is being delivered, if the kernel was asked.
  TimePoint last_arrival_;
  std::size_t written_this_turn_ = 0;
  /// Rises at each close. Code that has called the handler checks it, to see whether its socket is gone.
  std::uint32_t closes_ = 0;
  int write_error_ = 0;
  State state_ = State::kClosed;
  bool watched_ = false;
  bool congested_ = false;
  bool output_held_ = false;
  bool paused_ = false;
  bool may_have_input_ = false;
  bool last_read_was_large_ = false;
  bool peer_closed_ = false;
  bool end_reported_ = false;
  std::optional<TransportEnd> end_;
  std::optional<TlsSession> tls_;
  Buffer ciphertext_;
  const TlsContext* client_tls_ = nullptr;  ///< Kept, with the ticket, until the socket is connected.
  TlsTicket ticket_;
  Timer deferred_work_;
};

}  // namespace hello::net
