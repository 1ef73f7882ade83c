#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/descriptor.hpp"
#include "base/units.hpp"
#include "net/endpoint.hpp"
#include "net/event_loop.hpp"
#include "net/socket.hpp"
#include "net/tls_session.hpp"

namespace hello::net {

/// Why nothing more can be read from a stream.
struct StreamEnd {
  enum class Kind {
    kClosed,               ///< The peer is done writing. It may still be reading.
    kClosedWithoutNotify,  ///< The same, but without TLS's close_notify, so it could be a cut.
    kSocketError,
    kTlsError,
  };

  Kind kind = Kind::kClosed;
  int error = 0;  ///< errno, for kSocketError.
  std::string tls_error;

  bool is_failure() const { return kind == Kind::kSocketError || kind == Kind::kTlsError; }
  std::string text() const;
};

/// A TCP connection, plain or TLS, that reads while it writes. After `close` it can be opened again.
class Stream final : private Socket::Owner {
 public:
  /// Called from the event loop only, never from inside a call to the stream, and never after `close`.
  class Handler {
   public:
    /// TCP is up, and any TLS handshake starts. After `connect` only.
    virtual void on_connected() {}
    /// The TLS handshake is complete. Not called on plain streams.
    virtual void on_secured() = 0;
    /// Returns how many bytes it used. The rest come again, with more, or after `resume_reading`.
    virtual std::size_t on_data(std::string_view bytes) = 0;
    /// The stream is no longer congested.
    virtual void on_writable() = 0;
    virtual void on_end(const StreamEnd& end) = 0;

   protected:
    ~Handler() = default;
  };

  /// Writers should flush once this much is waiting.
  static constexpr std::size_t kFullOutput = 64 * kKiB;

  Stream(EventLoop& loop, Handler& handler);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  /// `tls` is null for a plain stream.
  void accept(Descriptor socket, const TlsContext* tls);
  /// `source`, if not null, is the local address to use.
  void connect(const Endpoint& peer, const Endpoint* source, const TlsContext* tls, const TlsTicket& ticket);

  bool is_open() const { return open_; }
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

  /// True from when the peer falls behind until `on_writable`. After a flush, false means that all has left.
  bool congested() const { return congested_; }

  void pause_reading() { paused_ = true; }
  void resume_reading();
  /// Whether the peer has closed or reset behind bytes that a pause leaves unread. Costs a system call then.
  bool peer_left_unheard() const;

  /// Lets reads be larger, when the handler is sure to use this many bytes. It bounds what is kept otherwise.
  void expect_bytes(std::uint64_t size) { expected_ = size; }

  /// Tells the peer that nothing follows what was flushed. Reading goes on.
  void end_output();

  /// Goes on in the clear after a failed handshake, to tell the peer why.
  void abandon_tls();

  void close();
  /// Closes with a TCP reset.
  void abort();

  // Counted on the wire, over all the times that it was open.
  std::uint64_t bytes_received() const { return bytes_received_; }
  std::uint64_t bytes_written() const { return bytes_written_; }
  /// Those of the written bytes that the peer has acknowledged. Costs a system call.
  std::uint64_t bytes_delivered() const;

 private:
  void on_readable() override;
  void on_writable() override;

  void finish_connecting();
  void read();
  void await_silence();
  void decrypt(std::string_view bytes);
  void deliver(std::string_view bytes);
  void deliver_after_unused(std::string_view bytes);
  void proceed();
  void end_with(StreamEnd end);
  void end_unless_watched(int error);
  std::size_t write_through(std::string_view bytes);
  std::size_t send(std::string_view bytes);
  Buffer& wire() { return tls_ ? ciphertext_ : output_; }

  EventLoop& loop_;
  Handler& handler_;
  Socket::Ref socket_;
  Buffer output_;
  Buffer unused_input_;
  std::uint64_t bytes_received_ = 0;
  std::uint64_t bytes_written_ = 0;
  std::uint64_t expected_ = 0;
  std::uint64_t answered_reads_ = 0;
  std::uint64_t received_before_silence_ = 0;
  std::size_t written_this_turn_ = 0;
  bool congested_ = false;
  bool paused_ = false;
  bool open_ = false;
  bool connecting_ = false;
  bool may_have_input_ = false;
  bool ending_output_ = false;
  bool end_reported_ = false;
  int write_error_ = 0;
  std::optional<TlsSession> tls_;
  Buffer ciphertext_;
  const TlsContext* client_tls_ = nullptr;  ///< With the ticket, for when connecting ends.
  TlsTicket ticket_;
  std::optional<StreamEnd> end_;
  Timer continuation_;
  Timer second_look_;
};

}  // namespace hello::net
