#pragma once

#include <boost/intrusive/list.hpp>
#include <memory>
#include <optional>

#include "http/client/call.hpp"
#include "net/stream.hpp"

namespace hello::http {

/// One version of HTTP on the client's side of a connection.
class ClientSession {
 public:
  explicit ClientSession(net::Stream& stream) : stream_(stream) {}
  virtual ~ClientSession() = default;

  /// Whether the server is known to speak this version.
  virtual bool established() const = 0;
  virtual bool can_send() const = 0;
  void send(Call& call, const ClientRequest& request);
  /// Forgets a call whose time is up.
  virtual void cancel(Call& call) = 0;

  /// Returns how many bytes it used.
  virtual std::size_t receive(std::string_view bytes, TimePoint now) = 0;
  virtual void transmit() = 0;
  virtual void on_end(const net::StreamEnd& end);

  std::size_t in_flight() const { return calls_.size(); }

  /// Set once the connection is of no more use, when no call is left.
  const std::optional<Failure>& ending() const { return ending_; }

 protected:
  virtual void begin(Call& call) = 0;

  /// Takes a call off the list, for its last callback.
  Call& settle(Call& call);
  void complete(Call& call, TimePoint now);
  /// Ends the session. Calls that were written fail; the rest may go again.
  void end_with(const Failure& failure);

  net::Stream& stream_;
  boost::intrusive::list<Call> calls_;  ///< Oldest first.

 private:
  std::optional<Failure> ending_;
};

std::unique_ptr<ClientSession> make_http1_client_session(net::Stream& stream, bool keep_alive);
std::unique_ptr<ClientSession> make_http2_client_session(net::Stream& stream, bool keep_alive);

}  // namespace hello::http
