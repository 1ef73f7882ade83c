#include "net/transport.hpp"

#include "base/errors.hpp"

namespace hello::net {
namespace {

constexpr std::size_t kTlsRecordSize = 16 * kKiB;

/// A peer that keeps up with us must still leave the other connections their turn.
constexpr std::size_t kMostWrittenPerTurn = 2 * kMiB;
constexpr int kMostReadsPerTurn = 8;

TransportEnd socket_error(int error) {
  return {TransportEnd::Kind::kSocketError, error};
}

}  // namespace

std::string TransportEnd::text() const {
  if (kind == Kind::kSocketError) return errno_text(error);
  return kind == Kind::kTlsError ? tls_error : "the connection was closed";
}

Transport::Transport(EventLoop& loop, Handler& handler)
    : loop_(loop),
      handler_(handler),
      output_(loop.buffers()),
      unused_input_(loop.buffers()),
      ciphertext_(loop.buffers()),
      deferred_work_(loop, [this] { continue_deferred_work(); }) {}

void Transport::accept(std::unique_ptr<Socket> socket, const TlsContext* tls) {
  state_ = State::kOpen;
  socket_ = std::move(socket);
  if (tls != nullptr) tls_.emplace(*tls, ciphertext_);
  // Reading before watching saves a system call for a connection that carries one request.
  may_have_input_ = true;
  deferred_work_.start_soon();
}

void Transport::connect(const Endpoint& peer, const Endpoint* source, const TlsContext* tls,
                        const TlsTicket& ticket) {
  state_ = State::kConnecting;
  client_tls_ = tls;
  ticket_ = ticket;
  auto [socket, error] = loop_.connect(peer, source);
  if (!socket) return end_with(socket_error(error));
  socket_ = std::move(socket);
  if (loop_.may_read_stamps()) socket_->stamp_arrivals();
  deferred_work_.start_soon();
}

void Transport::start_tls(const TlsContext& tls, const TlsTicket& ticket) {
  tls_.emplace(tls, ciphertext_, ticket);
  flush();
}

void Transport::watch(bool for_writing_too) {
  watched_ = true;
  if (const int error = socket_->watch(*this, for_writing_too)) end_with(socket_error(error));
}

void Transport::on_ready(Readiness readiness) {
  may_have_input_ = may_have_input_ || readiness.readable;
  peer_closed_ = peer_closed_ || readiness.peer_closed;
  if (state_ == State::kConnecting) return continue_deferred_work();
  const std::uint32_t closes = closes_;
  if (congested_ && readiness.writable && write_error_ == 0) continue_writing();
  if (closes == closes_) continue_reading(readiness.read_ahead);
}

bool Transport::wants_read_ahead() const {
  return state_ == State::kOpen && !paused_ && !congested_ && !end_ && !last_read_was_large_ &&
         !loop_.reads_stamps();
}

void Transport::continue_deferred_work() {
  const std::uint32_t closes = closes_;
  if (state_ == State::kConnecting && !end_) finish_connecting();
  if (closes != closes_ || (state_ == State::kConnecting && !end_)) return;
  if (!paused_ && !unused_input_.empty()) deliver({});
  if (closes == closes_) continue_reading();
}

void Transport::finish_connecting() {
  const std::optional<int> error = socket_->connect_result();
  if (!error) return watch(/*for_writing_too=*/true);
  if (*error != 0) return end_with(socket_error(*error));
  state_ = State::kOpen;
  if (client_tls_ != nullptr) tls_.emplace(*client_tls_, ciphertext_, ticket_);
  const std::uint32_t closes = closes_;
  handler_.on_connected();
  if (closes == closes_) flush();
}

void Transport::continue_writing() {
  congested_ = false;
  flush();
  if (!congested_) handler_.on_writable();
}

void Transport::continue_reading(const Transfer* read_ahead) {
  const std::uint32_t closes = closes_;
  for (int reads = 0; read_ahead != nullptr || (may_have_input_ && !paused_ && !end_); ++reads) {
    if (reads == kMostReadsPerTurn) return deferred_work_.start_after({});
    // Whatever the peer sent next may depend on what we have written.
    if (output_held_) flush();
    use_read(read_ahead != nullptr ? *std::exchange(read_ahead, nullptr) : read());
    arrival_ = kNever;
    if (closes != closes_) return;
  }
  if (end_ || write_error_ != 0) return report_end();
  if (!watched_) watch(/*for_writing_too=*/false);
}

void Transport::report_end() {
  // A failed write is reported after the input, which may hold an early answer, unless reading is paused. A
  // handler that has heard of a plain close may still be writing, so it hears of the failure as well.
  if (write_error_ != 0 && (paused_ || end_reported_) && !(end_ && end_->is_failure())) {
    end_ = socket_error(write_error_);
    end_reported_ = false;
  }
  if (!end_ || end_reported_) return;
  // A plain close is reported only after the bytes that came before it have been used.
  if (!end_->is_failure() && !unused_input_.empty() && (paused_ || deferred_work_.pending())) return;
  end_reported_ = true;
  if (write_error_ != 0) deferred_work_.start_soon();
  handler_.on_end(TransportEnd(*end_));
}

Transfer Transport::read() {
  auto& scratch = loop_.scratch().received;
  const std::span space(scratch, std::clamp<std::uint64_t>(expected_, kUsualRead, sizeof scratch));
  if (!loop_.reads_stamps()) [[likely]]
    return {.bytes = space, .result = socket_->receive(space)};
  const ssize_t size = socket_->receive_stamped(space, arrival_);
  arrival_ = last_arrival_ = std::max(last_arrival_, std::min(arrival_, loop_.now()));
  return {.bytes = space, .result = size};
}

void Transport::use_read(const Transfer& read) {
  const ssize_t size = read.result;
  if (size <= 0) {
    may_have_input_ = false;
    // The kernel reports a reset once. If a write got that report, reads see only a plain close.
    if (write_error_ == ECONNRESET || (size < 0 && size != -EAGAIN)) {
      end_ = socket_error(size < 0 && size != -EAGAIN ? static_cast<int>(-size) : write_error_);
    } else if (size == 0) {
      end_ = {TransportEnd::Kind::kClosed};
    }
    return;
  }
  bytes_received_ += size;
  last_read_was_large_ = static_cast<std::size_t>(size) >= kUsualRead;
  // A short read has emptied the socket, so another is needed only to fetch a close or an error.
  may_have_input_ = size == std::ssize(read.bytes) || peer_closed_ || write_error_ != 0;
  const std::string_view bytes(read.bytes.data(), size);
  if (tls_) {
    decrypt(bytes);
  } else {
    deliver(bytes);
  }
}

void Transport::decrypt(std::string_view bytes) {
  const std::uint32_t closes = closes_;
  const bool was_secure = tls_->handshake_done();
  bytes = tls_->decrypt(bytes, loop_.scratch().decrypted);
  if (tls_->state() == TlsSession::State::kClosedByPeer) end_ = {TransportEnd::Kind::kClosed};
  if (tls_->state() == TlsSession::State::kFailed) end_ = {TransportEnd::Kind::kTlsError, 0, tls_->error()};
  if (end_) peer_closed_ = true;
  if (!was_secure && tls_->handshake_done()) handler_.on_secured();
  if (closes == closes_ && !bytes.empty()) deliver(bytes);
  // Handshake messages and alerts, unless they already left with the handler's own output.
  if (closes == closes_ && !ciphertext_.empty()) flush();
}

void Transport::deliver(std::string_view bytes) {
  if (paused_) return unused_input_.append(bytes);
  if (!unused_input_.empty()) return deliver_after_unused(bytes);
  const std::uint32_t closes = closes_;
  const std::size_t used = handler_.on_data(bytes);
  if (closes == closes_) unused_input_.append(bytes.substr(used));
}

void Transport::deliver_after_unused(std::string_view bytes) {
  const std::uint32_t closes = closes_;
  // Moved out first, since the handler may close the transport while it still looks at the bytes.
  Buffer input(loop_.buffers());
  input.swap(unused_input_);
  input.append(bytes);
  input.consume(handler_.on_data(input.view()));
  if (closes == closes_) input.swap(unused_input_);
}

void Transport::end_with(TransportEnd end) {
  end_ = std::move(end);
  end_reported_ = false;
  deferred_work_.start_soon();
}

void Transport::resume_reading() {
  if (std::exchange(paused_, false) && is_open()) deferred_work_.start_soon();
}

void Transport::flush() {
  output_held_ = false;
  if (congested_ || !socket_) return;
  if (tls_) {
    encrypt_output();
    if (state_ == State::kEndingOutput) tls_->send_close_notify();
  }
  if (!wire().empty()) send({});
  if (state_ == State::kEndingOutput && !congested_) {
    state_ = State::kOpen;
    socket_->end_output();
  }
}

void Transport::flush_soon() {
  if (output_held_ && output_.size() <= kUsualRead) return;
  output_held_ = state_ == State::kOpen && !congested_ && !output_.empty() && output_.size() <= kUsualRead &&
                 !loop_.is_wary() && socket_->hold_output();
  if (!output_held_) flush();
}

std::string_view Transport::release_output() {
  if (!std::exchange(output_held_, false) || congested_) return {};
  if (tls_) encrypt_output();
  return wire().view();
}

void Transport::encrypt_output() {
  tls_->encrypt(output_.view());
  output_.clear();
}

std::size_t Transport::write_through(std::string_view bytes) {
  if (!socket_) return 0;
  if (!tls_) return send(bytes);
  const std::size_t taken = std::min(bytes.size(), kFullOutput - std::min(kFullOutput, output_.size()));
  // The start of the body is copied into the header's record only if that saves a record.
  const std::size_t room = (kTlsRecordSize - output_.size() % kTlsRecordSize) % kTlsRecordSize;
  const std::size_t rest = taken % kTlsRecordSize;
  const std::size_t joined = rest <= room ? rest : 0;
  output_.append(bytes.substr(0, joined));
  encrypt_output();
  tls_->encrypt(bytes.substr(joined, taken - joined));
  send({});
  return taken;
}

/// Sends the wire buffer and then `bytes`, in one call. Returns how many of `bytes` left.
std::size_t Transport::send(std::string_view bytes) {
  return account_for_send(socket_->send(wire().view(), bytes, state_ == State::kEndingOutput), bytes.size());
}

std::size_t Transport::account_for_send(ssize_t result, std::size_t size_after_buffer) {
  Buffer& buffered = wire();
  if (result < 0 && result != -EAGAIN) {
    write_error_ = static_cast<int>(-result);
    congested_ = may_have_input_ = true;
    buffered.clear();
    deferred_work_.start_soon();
    return 0;
  }
  const std::size_t sent = std::max<ssize_t>(result, 0);
  const std::size_t from_buffer = std::min(sent, buffered.size());
  bytes_written_ += sent;
  if (sent >= kFullOutput / 2) written_this_turn_ += sent;
  if (sent < buffered.size() + size_after_buffer || written_this_turn_ >= kMostWrittenPerTurn) {
    congested_ = true;
    written_this_turn_ = 0;
    watch(/*for_writing_too=*/true);
  }
  buffered.consume(from_buffer);
  return sent - from_buffer;
}

void Transport::end_output() {
  if (state_ == State::kOpen) state_ = State::kEndingOutput;
  flush();
}

std::uint64_t Transport::bytes_delivered() const {
  return bytes_written_ - std::min(bytes_written_, socket_ ? socket_->unacknowledged() : 0);
}

void Transport::abandon_tls() {
  tls_.reset();
  end_.reset();
  end_reported_ = false;
  may_have_input_ = true;
  deferred_work_.start_soon();
}

void Transport::abort() {
  if (socket_) socket_->reset_on_close();
  close();
}

void Transport::close() {
  if (!is_open()) return;
  if (output_held_) flush();
  ++closes_;
  state_ = State::kClosed;
  socket_.reset();
  deferred_work_.cancel();
  tls_.reset();
  end_.reset();
  for (Buffer* buffer : {&output_, &unused_input_, &ciphertext_}) buffer->clear();
  watched_ = congested_ = paused_ = may_have_input_ = peer_closed_ = end_reported_ = false;
  expected_ = write_error_ = 0;
}

}  // namespace hello::net
