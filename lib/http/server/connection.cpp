#include "http/server/connection.hpp"

#include <glog/logging.h>

#include "http/server/server_loop.hpp"

namespace hello::http {

using Phase = Activity::Phase;

Connection::Connection(ServerLoop& loop, Descriptor socket, const net::Endpoint& peer,
                       const net::TlsContext* tls)
    : loop_(loop),
      stream_(loop.events(), *this),
      peer_{peer.address()},
      deadline_(loop.settings().header_timeout, loop.settings().idle_timeout),
      transmit_soon_(loop.events(), [this] { transmit(); }) {
  stream_.accept(std::move(socket), tls);
}

void Connection::start_session(bool http2) {
  session_ = http2 ? make_http2_session(*this) : make_http1_session(*this);
  if (loop_.shutting_down()) session_->announce_shutdown();
}

void Connection::on_secured() {
  peer_.has_certificate = stream_.tls()->peer_has_certificate();
  if (stream_.tls()->application_protocol() != "h2") return;
  start_session(true);
  transmit();
}

std::size_t Connection::on_data(std::string_view bytes) {
  if (finishing_) return bytes.size();
  if (!session_) {
    constexpr std::string_view kHttp2Preface = "PRI * HTTP/2.0";
    if (bytes.size() < kHttp2Preface.size() && kHttp2Preface.starts_with(bytes)) return 0;
    start_session(bytes.starts_with(kHttp2Preface));
  }
  receiving_ = true;
  const std::size_t used = session_->receive(bytes);
  receiving_ = false;
  transmit();
  return used;
}

void Connection::on_response_due(ServerExchange& exchange) {
  if (!stream_.is_open() || finishing_) return;
  session_->on_response_due(exchange);
  // Responses that fall due together then share one write.
  if (!receiving_ && !transmit_soon_.pending()) transmit_soon_.start_soon();
}

void Connection::transmit() {
  if (stream_.is_open() && !finishing_ && session_) session_->transmit();
}

void Connection::on_writable() {
  if (finishing_ && !lingering_) return close();
  transmit();
}

void Connection::on_end(const net::StreamEnd& end) {
  if (stream_.tls() != nullptr && stream_.tls()->met_plain_http()) {
    stream_.abandon_tls();
    stream_.output().append(
        "HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain\r\nContent-Length: 42\r\nConnection: "
        "close\r\n\r\n"
        "this port speaks HTTPS only: use https://\n");
    return finish(/*linger=*/true);
  }
  input_ended_ = true;
  if (end.kind == net::StreamEnd::Kind::kTlsError) {
    LOG_EVERY_T(WARNING, 10) << "TLS with " << peer_.address << " failed: " << end.tls_error;
  }
  if (end.is_failure() || !session_) return close();
  if (finishing_) {
    lingering_ = false;
    if (!stream_.congested()) close();
    return;
  }
  session_->on_input_end();
  transmit();
}

void Connection::finish(bool linger) {
  if (!stream_.is_open() || std::exchange(finishing_, true)) return;
  lingering_ = linger && !input_ended_;
  stream_.resume_reading();
  stream_.end_output();
  if (!lingering_ && !stream_.congested()) close();
}

void Connection::abort() {
  if (!stream_.is_open()) return;
  stream_.abort();
  loop_.retire(*this);
}

void Connection::close() {
  if (!stream_.is_open()) return;
  stream_.close();
  loop_.retire(*this);
}

void Connection::check_deadline(TimePoint now) {
  Activity activity;
  if (stream_.congested()) {
    activity = {Phase::kWrite, 0, stream_.bytes_delivered()};
  } else if (finishing_) {
    activity = {Phase::kLinger, 0, stream_.bytes_received()};
  } else if (session_) {
    activity = session_->activity();
    if (activity.phase == Phase::kWorking && (input_ended_ || stream_.peer_left_unheard()))
      activity.phase = Phase::kAbandoned;
  }
  if (!deadline_.expired(activity, now)) return;

  if (activity.phase == Phase::kLinger) return close();
  if (activity.phase != Phase::kIdle) loop_.count_timeout();
  if (stream_.congested()) return abort();  // A plain close would leave the kernel holding the unread bytes.
  if (!session_) return close();
  session_->on_timeout();
  finish(activity.phase != Phase::kIdle);
}

void Connection::announce_shutdown() {
  if (session_ && !finishing_) session_->announce_shutdown();
  transmit();
}

void Connection::finish_shutdown() {
  if (finishing_ || !session_) {
    // Once the peer is silent and has all that we wrote, there is no need to wait for its close.
    const bool silent =
        std::exchange(received_at_last_look_, stream_.bytes_received()) == stream_.bytes_received();
    if (silent && !stream_.congested() && stream_.bytes_delivered() == stream_.bytes_written()) close();
    return;
  }
  session_->finish_shutdown();
  transmit();
}

}  // namespace hello::http
