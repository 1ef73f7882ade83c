#include "http/client/http_client.hpp"

namespace hello::http {

using namespace std::chrono_literals;

ClientConnection& HttpClient::add_connection(ClientConnection::Observer& observer) {
  return connections_.emplace_back(*this, observer);
}

ClientConnection& HttpClient::add_idle_connection(ClientConnection::Observer& observer) {
  ClientConnection& connection = add_connection(observer);
  begun_ = connections_.size();
  connection.disconnect();
  return connection;
}

void HttpClient::open_gradually() {
  constexpr std::size_t kOpeningAtOnce = 100;
  open_next(kOpeningAtOnce);
}

void HttpClient::open_all() {
  open_next(connections_.size());
}

void HttpClient::open_next(std::size_t count) {
  for (; count > 0 && begun_ < connections_.size(); --count) connections_[begun_++].open();
}

void HttpClient::note_opened(const Opening& opening, bool first_attempt) {
  ++open_connections_;
  unreachable_since_.reset();
  if (first_attempt) open_next(1);
  observer_.on_opened(opening, first_attempt);
}

void HttpClient::note_open_failed(const Failure& failure, bool first_attempt) {
  if (open_connections_ == 0 && !unreachable_since_) unreachable_since_ = loop_.now();
  if (first_attempt) open_next(1);
  observer_.on_open_failed(failure, first_attempt);
}

void HttpClient::note_closed() {
  --open_connections_;
  observer_.on_closed();
}

Duration HttpClient::longest_backoff() const {
  // Short, so that the end of an outage is seen soon, but so that a thread makes some 2,000 attempts a
  // second.
  return std::clamp<Duration>(std::ssize(connections_) * 500us, 50ms, 500ms);
}

std::uint64_t HttpClient::bytes_received() const {
  std::uint64_t total = 0;
  for (const ClientConnection& connection : connections_) total += connection.bytes_received();
  return total;
}

std::uint64_t HttpClient::bytes_delivered() const {
  std::uint64_t total = 0;
  for (const ClientConnection& connection : connections_) total += connection.bytes_delivered();
  return total;
}

}  // namespace hello::http
