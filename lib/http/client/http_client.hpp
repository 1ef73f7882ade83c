#pragma once

#include <memory>
#include <optional>

#include "http/client/client_session.hpp"
#include "http/client/target.hpp"

namespace hello::http {

/// One connection to a server, with any number of calls in flight. It can be connected again and again.
class HttpClient final : private net::Stream::Handler {
 public:
  struct Opening {
    Duration connect_time{};
    std::optional<Duration> handshake_time;
    const net::TlsSession* tls = nullptr;
  };

  /// Called from the event loop only, never from inside a call to the client. They may call the client.
  class Observer {
   public:
    virtual void on_open(const Opening& opening) = 0;
    virtual void on_open_failed(const Failure& failure) = 0;
    /// Calls may have ended, or `can_send` may have become true.
    virtual void on_progress(TimePoint now) = 0;
    /// The connection has ended, and so has every call on it.
    virtual void on_closed() = 0;

   protected:
    ~Observer() = default;
  };

  HttpClient(net::EventLoop& loop, Target& target, Observer& observer);

  /// Tries each of the target's addresses, within its timeout.
  void connect();

  /// Drops the connection and its calls, with no callback.
  void close();

  bool is_open() const { return open_; }
  bool can_send() const { return open_ && session_->can_send(); }

  /// `call` and `request` stay untouched until the call ends. Nothing is written before `flush`.
  void send(Call& call, const ClientRequest& request) { session_->send(call, request); }
  void flush();

  /// Gives up on a call, with no callback. In HTTP/1.1 that costs the connection and the other calls on it.
  void cancel(Call& call);

  // On the wire, over all its connections.
  std::uint64_t bytes_received() const { return stream_.bytes_received(); }
  std::uint64_t bytes_delivered() const { return stream_.bytes_delivered() - bytes_lost_; }

 private:
  void on_connected() override;
  void on_secured() override;
  std::size_t on_data(std::string_view bytes) override;
  void on_writable() override;
  void on_end(const net::StreamEnd& end) override;

  void try_endpoint();
  void on_open_timeout();
  void start_session();
  void fail_to_open(const Failure& failure);
  void report(TimePoint now);

  Target& target_;
  Observer& observer_;
  net::Stream stream_;
  std::unique_ptr<ClientSession> session_;
  bool open_ = false;
  bool connected_ = false;
  std::size_t endpoint_ = 0;
  std::size_t endpoints_tried_ = 0;
  Failure connect_failure_;
  TimePoint step_began_;
  Opening opening_;
  net::TlsTicket ticket_;
  std::uint64_t bytes_lost_ = 0;
  net::Timer open_deadline_;
  net::Timer report_soon_;
};

}  // namespace hello::http
