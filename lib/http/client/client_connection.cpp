#include "http/client/client_connection.hpp"

#include "http/body_stream.hpp"
#include "http/client/http_client.hpp"

namespace hello::http {
namespace {

using namespace std::chrono_literals;

constexpr Duration kShortestBackoff = 5ms;

/// A server that drops an unused connection sooner than this is not asked for another at once.
constexpr Duration kShortLife = 500ms;

/// A server that turns a request away this often, and answers nothing in between, is not going to take it.
constexpr int kMostRefusals = 8;

/// An upload behind an early answer is given up when it has not moved for this long.
constexpr Duration kUploadPatience = 250ms;
constexpr Duration kUploadReviewPeriod = 1ms;

}  // namespace

ClientConnection::ClientConnection(HttpClient& client, Observer& observer)
    : client_(client),
      observer_(observer),
      transport_(client.loop_, *this),
      dialer_(transport_, client.target_, [this](const Failure& failure) { on_open_failed(failure); }),
      timer_(client.loop_, [this] { on_timer(); }),
      react_soon_(client.loop_, [this] {
        if (codec_) codec_->transmit();
        react(client_.loop_.now());
      }) {}

void ClientConnection::open() {
  if (state_ == State::kOpening || state_ >= State::kOpen) return;
  state_ = State::kOpening;
  if (std::exchange(has_opened_since_, false)) opening_since_ = client_.loop_.now();
  ++attempts_;
  timer_.cancel();
  dialer_.start();
}

void ClientConnection::send(Call& call, const ClientRequest& request) {
  call.request_ = &request;
  call.attempts_ = {.order = ++calls_};
  if (state_ == State::kOpen && can_send()) [[likely]] {
    used_ = true;
    return codec_->send(call);
  }
  enqueue(call);
  if (state_ == State::kNew || state_ == State::kOnDemand) open();
}

void ClientConnection::enqueue(Call& call) {
  const auto order = [](const Call* each) { return each->attempts_.order; };
  waiting_.insert(std::ranges::lower_bound(waiting_, order(&call), std::greater(), order), &call);
}

void ClientConnection::flush() {
  if (state_ != State::kOpen) return;
  const std::size_t before = codec_->in_flight();
  codec_->transmit();
  if (codec_->in_flight() != before || codec_->ending()) react_soon_.start_soon();
}

bool ClientConnection::write(Call& call, std::string_view piece) {
  call.request().stream->write(piece);
  resume(call);
  return !call.request().stream->is_full();
}

void ClientConnection::finish(Call& call, const Headers& trailers) {
  call.request().stream->finish(trailers);
  resume(call);
}

void ClientConnection::resume(Call& call) {
  if (std::ranges::find(waiting_, &call) != waiting_.end()) return;
  codec_->resume(call);
  react_soon_.start_soon();
}

void ClientConnection::cancel(Call& call) {
  if (std::erase(waiting_, &call) == 0) {
    codec_->cancel(call);
    codec_->transmit();
  }
  react_soon_.start_soon();
}

void ClientConnection::probe() {
  if (state_ != State::kOpen) return;
  codec_->probe();
  react_soon_.start_soon();
}

bool ClientConnection::fail_if_lost(Call& call) {
  const std::optional<Failure> failure = codec_ ? codec_->give_up(call) : std::nullopt;
  if (!failure) return false;
  call.on_failure(*failure);
  react_soon_.start_soon();
  return true;
}

void ClientConnection::on_unprocessed(Call& call) {
  Call::Attempts& attempts = call.attempts_;
  if (std::exchange(attempts.responses_seen, responses()) != responses()) attempts.refusals = 0;
  if (++attempts.refusals > kMostRefusals)
    return call.on_failure({"closed", "the server keeps turning the request away unread"});
  if (call.request().stream != nullptr && attempts.writes > 0)
    return call.on_failure({"closed", "the server turned the request away, and its streamed body is gone"});
  enqueue(call);
}

void ClientConnection::on_unanswered(Call& call, Failure failure) {
  failure.may_be_close_race =
      codec_->responses() > 0 && (failure.cause == "closed" || failure.cause == "reset");
  const ClientRequest& request = call.request();
  if (failure.may_be_close_race && client_.target_.settings.resend && request.is_idempotent() &&
      request.stream == nullptr && !std::exchange(call.attempts_.resent_after_race, true)) {
    return enqueue(call);
  }
  call.on_failure(failure);
}

void ClientConnection::on_connected() {
  if (dialer_.on_connected()) start_codec();
}

void ClientConnection::on_secured() {
  if (dialer_.on_secured()) start_codec();
}

void ClientConnection::start_codec() {
  const ClientSettings& settings = client_.target_.settings;
  const std::optional<Forwarding>& forwarding = client_.target_.forwarding;
  codec_ = settings.protocol ? settings.protocol->make_codec(transport_, *this, settings)
           : settings.http2  ? make_http2_client_codec(transport_, *this, settings.keep_alive)
                             : make_http1_client_codec(transport_, *this, settings.keep_alive,
                                                      forwarding ? &*forwarding : nullptr);
  if (!codec_->established()) codec_->transmit();
  react_to_change(client_.loop_.now());
}

std::size_t ClientConnection::on_data_from_proxy(std::string_view bytes) {
  std::string_view rest = bytes;
  if (dialer_.on_data(rest)) start_codec();
  // An HTTP/2 server may speak first, and its bytes may come together with the proxy's.
  return bytes.size() - rest.size() + (codec_ && !rest.empty() ? on_data(rest) : 0);
}

std::size_t ClientConnection::on_data(std::string_view bytes) {
  if (!codec_) [[unlikely]]
    return on_data_from_proxy(bytes);
  const TimePoint now = transport_.arrival();
  const std::size_t used = codec_->receive(bytes, now);
  react(now);
  return used;
}

void ClientConnection::on_writable() {
  if (!codec_) return;
  codec_->transmit();
  react(client_.loop_.now());
}

void ClientConnection::on_end(const net::TransportEnd& end) {
  if (!codec_) return dialer_.on_end(end);
  codec_->on_end(end);
  react_to_change(client_.loop_.now());
}

/// Does what follows from the codec's last events, and tells the observer.
void ClientConnection::react(TimePoint now) {
  if (state_ != State::kOpen || codec_->ending() || codec_->has_early_answer() || !waiting_.empty())
    return react_to_change(now);
  observer_.on_progress(now);
}

void ClientConnection::react_to_change(TimePoint now) {
  if (codec_ && codec_->ending()) {
    if (state_ != State::kOpen) return dialer_.on_http_ended(*codec_->ending(), codec_->established());
    return reopen(now);
  }
  if (state_ == State::kOpening && codec_ && codec_->established()) {
    state_ = State::kOpen;
    opened_at_ = now;
    has_opened_since_ = true;
    dialer_.finish();
    client_.note_opened(dialer_.opening(), attempts_ == 1);
  }
  if (state_ == State::kOpen) {
    for (; !waiting_.empty() && !transport_.peer_closed() && codec_->can_send(); used_ = true) {
      Call& call = *waiting_.back();
      waiting_.pop_back();
      codec_->send(call);
    }
    flush();
    if (codec_->has_early_answer() && !timer_.pending()) timer_.start_at(now + kUploadReviewPeriod);
  }
  observer_.on_progress(now);
}

void ClientConnection::on_timer() {
  if (state_ == State::kBackingOff) return open();
  const TimePoint now = client_.loop_.now();
  if (codec_->has_early_answer())
    codec_->review_uploads(now, std::min(kUploadPatience, client_.target_.settings.timeout / 4));
  react(now);
}

void ClientConnection::on_open_failed(const Failure& failure) {
  drop_socket();
  client_.note_open_failed(failure, attempts_ == 1);
  for (Call* call : std::exchange(waiting_, {})) call->on_failure(failure);
  if (client_.reopen_ == HttpClient::Reopen::kOnDemand) {
    state_ = State::kOnDemand;
  } else {
    back_off();
  }
  observer_.on_open_failed(failure, client_.loop_.now());
}

void ClientConnection::reopen(TimePoint now) {
  const bool on_demand =
      client_.reopen_ == HttpClient::Reopen::kOnDemand ||
      client_.reopen_ == HttpClient::Reopen::kWhenNeeded ||
      (client_.reopen_ == HttpClient::Reopen::kOnDemandIfUsedOnce && codec_->responses() == 1);
  const bool dropped_unused = !used_ && now - opened_at_ < kShortLife;
  drop_socket();
  state_ = on_demand && waiting_.empty() ? State::kOnDemand : State::kBackingOff;
  // The observer may close the connection for good, which saves opening it.
  observer_.on_progress(now);
  if (state_ != State::kBackingOff) return;
  if (dropped_unused) return back_off();
  backoff_ = {};
  open();
}

void ClientConnection::back_off() {
  state_ = State::kBackingOff;
  backoff_ = std::clamp(backoff_ * 2, kShortestBackoff, client_.longest_backoff());
  timer_.start_after(backoff_);
}

void ClientConnection::disconnect() {
  drop_socket();
  waiting_.clear();
  state_ = State::kOnDemand;
}

void ClientConnection::hang_up() {
  if (is_closed()) return;
  flush();
  transport_.flush();
  disconnect();
}

void ClientConnection::start_afresh() {
  disconnect();
  dialer_.forget_ticket();
}

void ClientConnection::close() {
  disconnect();
  state_ = State::kClosed;
}

/// Whether the socket carried one request in one packet. Its answer then proves that all has arrived, which
/// saves asking the kernel.
bool ClientConnection::was_one_packet_answered() const {
  constexpr std::uint64_t kOnePacket = 1200;
  const ClientSettings& settings = client_.target_.settings;
  return !settings.keep_alive && !settings.http2 && !settings.protocol && codec_ &&
         codec_->responses() == 1 && transport_.bytes_written() - earlier_bytes_written_ <= kOnePacket;
}

void ClientConnection::drop_socket() {
  const bool has_all_arrived = was_one_packet_answered();
  dialer_.finish();
  timer_.cancel();
  react_soon_.cancel();
  earlier_responses_ = responses();
  if (codec_) codec_->say_goodbye();
  codec_.reset();
  used_ = false;
  if (transport_.is_open() && dialer_.is_connected()) {
    const std::uint64_t delivered =
        has_all_arrived ? transport_.bytes_written() - bytes_lost_ : bytes_delivered();
    if (state_ == State::kOpen && transport_.tls() != nullptr) {
      dialer_.keep_ticket();
      transport_.output().clear();
      transport_.end_output();
    }
    const std::uint64_t lost = transport_.bytes_written() - delivered;
    // Left to the kernel, the rest of an abandoned upload would go on using the link.
    if (lost - std::exchange(bytes_lost_, lost) > net::Transport::kFullOutput || transport_.congested())
      transport_.abort();
  }
  transport_.close();
  earlier_bytes_written_ = transport_.bytes_written();
  if (state_ == State::kOpen) client_.note_closed();
}

}  // namespace hello::http
