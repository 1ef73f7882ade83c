#include "http/server/server_connection.hpp"

#include <glog/logging.h>

#include "http/server/server_loop.hpp"

namespace hello::http {

using Phase = Activity::Phase;

ServerConnection::ServerConnection(ServerLoop& loop, std::unique_ptr<net::Socket> socket,
                                   const net::Endpoint& peer, const net::TlsContext* tls)
    : loop_(loop),
      transport_(loop.events(), *this),
      peer_{peer.address()},
      deadline_(loop.settings().header_timeout, loop.settings().idle_timeout),
      transmit_soon_(loop.events(), [this] { transmit(); }) {
  transport_.accept(std::move(socket), tls);
}

void ServerConnection::start_codec(bool http2) {
  codec_ = http2 ? make_http2_server_codec(*this) : make_http1_server_codec(*this);
  if (loop_.shutting_down()) codec_->announce_shutdown();
}

void ServerConnection::on_secured() {
  peer_.has_certificate = transport_.tls()->peer_has_certificate();
  if (transport_.tls()->application_protocol() != "h2") return;
  start_codec(true);
  transmit();
}

std::size_t ServerConnection::on_data(std::string_view bytes) {
  if (is_finishing()) return bytes.size();
  if (!codec_) {
    constexpr std::string_view kHttp2Preface = "PRI * HTTP/2.0";
    if (bytes.size() < kHttp2Preface.size() && kHttp2Preface.starts_with(bytes)) return 0;
    start_codec(bytes.starts_with(kHttp2Preface));
  }
  receiving_ = true;
  const std::size_t used = codec_->receive(bytes);
  receiving_ = false;
  transmit();
  return used;
}

void ServerConnection::on_response_ready(ServerExchange& exchange) {
  if (!transport_.is_open() || is_finishing()) return;
  codec_->on_response_ready(exchange);
  transmit_soon();
}

void ServerConnection::transmit() {
  if (transport_.is_open() && !is_finishing() && codec_) codec_->transmit();
  if (http_ended_) [[unlikely]]
    start_next_codec();
}

void ServerConnection::start_next_codec() {
  http_ended_ = false;
  if (!transport_.is_open() || is_finishing()) return;
  codec_ = std::move(next_codec_);
  if (loop_.shutting_down()) codec_->announce_shutdown();
  if (input_ended_) codec_->on_input_end();
  transport_.resume_reading();
  codec_->transmit();
}

void ServerConnection::on_writable() {
  if (state_ == State::kFlushing) return close();
  transmit();
}

void ServerConnection::on_end(const net::TransportEnd& end) {
  if (transport_.tls() != nullptr && transport_.tls()->met_plain_http()) {
    transport_.abandon_tls();
    transport_.output().append(
        "HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain\r\nContent-Length: 42\r\nConnection: "
        "close\r\n\r\n"
        "this port speaks HTTPS only: use https://\n");
    return finish(/*linger=*/true);
  }
  input_ended_ = true;
  if (end.kind == net::TransportEnd::Kind::kTlsError) {
    LOG_EVERY_T(WARNING, 10) << "TLS with " << peer_.address << " failed: " << end.tls_error;
  }
  if (end.is_failure() || !codec_) return close();
  if (is_finishing()) {
    state_ = State::kFlushing;
    if (!transport_.congested()) close();
    return;
  }
  codec_->on_input_end();
  transmit();
}

void ServerConnection::finish(bool linger) {
  if (!transport_.is_open() || is_finishing()) return;
  state_ = linger && !input_ended_ ? State::kLingering : State::kFlushing;
  transport_.resume_reading();
  transport_.end_output();
  if (state_ == State::kFlushing && !transport_.congested()) close();
}

void ServerConnection::abort() {
  if (!transport_.is_open()) return;
  transport_.abort();
  loop_.retire(*this);
}

void ServerConnection::close() {
  if (!transport_.is_open()) return;
  transport_.close();
  loop_.retire(*this);
}

void ServerConnection::check_deadline(TimePoint now) {
  if (codec_ && !is_finishing()) codec_->check_stream_deadlines(now);
  if (!transport_.is_open()) return;
  Activity activity;
  if (transport_.congested()) {
    activity = {Phase::kWrite, 0, transport_.bytes_delivered()};
  } else if (is_finishing()) {
    activity = {Phase::kLinger, 0, transport_.bytes_received()};
  } else if (codec_) {
    activity = codec_->activity();
    if (activity.phase == Phase::kWorking && (input_ended_ || transport_.peer_closed()))
      activity.phase = Phase::kAbandoned;
  }
  if (!deadline_.expired(activity, now)) return;

  if (activity.phase == Phase::kLinger) return close();
  if (activity.phase != Phase::kIdle) loop_.count_timeout();
  if (transport_.congested())
    return abort();  // A plain close would leave the kernel holding the unread bytes.
  if (!codec_) return close();
  codec_->on_timeout();
  finish(activity.phase != Phase::kIdle);
}

void ServerConnection::announce_shutdown() {
  if (codec_ && !is_finishing()) codec_->announce_shutdown();
  transmit();
}

void ServerConnection::finish_shutdown() {
  if (is_finishing() || !codec_) {
    // Once the peer is silent and has all that we wrote, there is no need to wait for its close.
    const bool silent =
        std::exchange(received_at_last_sweep_, transport_.bytes_received()) == transport_.bytes_received();
    if (silent && !transport_.congested() && transport_.bytes_delivered() == transport_.bytes_written())
      close();
    return;
  }
  codec_->finish_shutdown();
  transmit();
}

}  // namespace hello::http
