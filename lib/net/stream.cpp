#include "net/stream.hpp"

#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "base/errors.hpp"

namespace hello::net {
namespace {

constexpr std::size_t kUsualRead = 20 * kKiB;

/// A peer that keeps up with us must still leave the other connections their turn.
constexpr std::size_t kLongestTurn = 2 * kMiB;
constexpr int kReadsPerTurn = 8;

/// Peers that close along with their bytes mostly do so in their first exchange.
constexpr std::uint64_t kWaryReads = 2;
constexpr Duration kSecondLookDelay = std::chrono::milliseconds(400);

StreamEnd socket_error(int error) {
  return {StreamEnd::Kind::kSocketError, error};
}

}  // namespace

std::string StreamEnd::text() const {
  if (kind == Kind::kSocketError) return errno_text(error);
  return kind == Kind::kTlsError ? tls_error : "the connection was closed";
}

Stream::Stream(EventLoop& loop, Handler& handler)
    : loop_(loop),
      handler_(handler),
      output_(loop.buffers()),
      unused_input_(loop.buffers()),
      ciphertext_(loop.buffers()),
      continuation_(loop,
                    [this] {
                      const Socket::Ref socket = socket_;
                      if (connecting_ && !end_) return finish_connecting();
                      if (!paused_ && !unused_input_.empty()) deliver({});
                      if (socket == socket_) proceed();
                    }),
      second_look_(loop, [this] {
        if (bytes_received_ != received_before_silence_) return await_silence();
        const Socket::Ref socket = socket_;
        on_readable();
      }) {}

Stream::~Stream() {
  close();
}

void Stream::accept(Descriptor socket, const TlsContext* tls) {
  open_ = may_have_input_ = true;
  socket_ = Socket::make(loop_, std::move(socket), *this);
  if (tls != nullptr) tls_.emplace(*tls, ciphertext_);
  continuation_.start_soon();
}

void Stream::connect(const Endpoint& peer, const Endpoint* source, const TlsContext* tls,
                     const TlsTicket& ticket) {
  open_ = connecting_ = true;
  client_tls_ = tls;
  ticket_ = ticket;
  Descriptor fd(::socket(peer.data()->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!fd) return end_with(socket_error(errno));
  set_option(fd.get(), IPPROTO_TCP, TCP_NODELAY, 1);
  if (source != nullptr) {
    set_option(fd.get(), IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, 1);
    if (::bind(fd.get(), source->data(), Endpoint::size()) != 0) return end_with(socket_error(errno));
  }
  if (::connect(fd.get(), peer.data(), Endpoint::size()) != 0 && errno != EINPROGRESS)
    return end_with(socket_error(errno));
  socket_ = Socket::make(loop_, std::move(fd), *this);
  continuation_.start_soon();
}

void Stream::end_unless_watched(int error) {
  if (error != 0) end_with(socket_error(error));
}

void Stream::finish_connecting() {
  const short state = socket_->poll(POLLOUT);
  if (state == 0) return end_unless_watched(socket_->await_writable());
  connecting_ = false;
  int error = 0;
  socklen_t size = sizeof error;
  if (state != POLLOUT) ::getsockopt(socket_->descriptor(), SOL_SOCKET, SO_ERROR, &error, &size);
  if (error != 0) return end_with(socket_error(error));
  if (client_tls_ != nullptr) tls_.emplace(*client_tls_, ciphertext_, ticket_);
  const Socket* socket = socket_.get();
  handler_.on_connected();
  if (socket != socket_) return;
  flush();
  proceed();
}

// The handler may close the stream, and even open it again. So after each call to it, `socket_` is compared
// with what it was; whoever was called by the loop holds a reference, so a new socket cannot have the old
// one's address.

// Every frame that is open across a system call costs a mispredicted return, so the path to the calls is
// flat. The side paths stay out of it, since each would be another copy of the whole handler.
[[gnu::flatten]] void Stream::on_readable() {
  may_have_input_ = true;
  proceed();
}

void Stream::proceed() {
  const Socket* socket = socket_.get();
  for (int reads = 0; may_have_input_ && !paused_ && !end_; ++reads) {
    if (reads == kReadsPerTurn) return continuation_.start_after({});
    read();
    if (socket != socket_) return;
  }
  // After a failed write, what the peer sent before it went, such as an early answer, is read first if the
  // handler is reading. Even after a plain end it may go on writing, so it must hear that it cannot.
  if (write_error_ != 0 && (paused_ || end_reported_) && !(end_ && end_->is_failure())) {
    end_ = socket_error(write_error_);
    end_reported_ = false;
  }
  if (!end_) {
    if (!may_have_input_) end_unless_watched(socket_->await_news());
    return;
  }
  // A plain end waits its turn behind the bytes that came before it.
  const bool input_first = !unused_input_.empty() && (paused_ || continuation_.pending());
  if (end_reported_ || (input_first && !end_->is_failure())) return;
  end_reported_ = true;
  if (write_error_ != 0) continuation_.start_soon();
  handler_.on_end(StreamEnd(*end_));
}

void Stream::read() {
  auto& space = loop_.scratch().received;
  const auto room = static_cast<ssize_t>(std::clamp<std::uint64_t>(expected_, kUsualRead, sizeof space));
  const ssize_t size = socket_->receive({space, space + room});
  if (size <= 0) {
    may_have_input_ = false;
    // If a write met a reset first, reads see only a plain end.
    if (write_error_ == ECONNRESET || (size < 0 && size != -EAGAIN)) {
      end_ = socket_error(size < 0 && size != -EAGAIN ? static_cast<int>(-size) : write_error_);
    } else if (size == 0) {
      end_ = {tls_ ? StreamEnd::Kind::kClosedWithoutNotify : StreamEnd::Kind::kClosed};
    }
    return;
  }
  bytes_received_ += size;
  const Socket* socket = socket_.get();
  const std::uint64_t written = bytes_written_;
  const std::string_view bytes(space, size);
  if (tls_) {
    decrypt(bytes);
  } else {
    deliver(bytes);
  }
  if (socket != socket_) return;
  // A short read took all the bytes, but a close or reset that came with them brings no event of its own.
  // Another read would find it. Where that is unlikely, and the handler has just written without error, it
  // can wait until the peer falls silent.
  may_have_input_ =
      size == room || bytes_written_ == written || write_error_ != 0 || ++answered_reads_ <= kWaryReads;
  if (!may_have_input_ && !second_look_.pending()) await_silence();
}

void Stream::await_silence() {
  received_before_silence_ = bytes_received_;
  second_look_.start_after(kSecondLookDelay);
}

[[gnu::noinline]] void Stream::decrypt(std::string_view bytes) {
  const Socket* socket = socket_.get();
  const bool was_secure = tls_->handshake_done();
  bytes = tls_->decrypt(bytes, loop_.scratch().decrypted);
  if (tls_->state() == TlsSession::State::kClosedByPeer) end_ = {StreamEnd::Kind::kClosed};
  if (tls_->state() == TlsSession::State::kFailed) end_ = {StreamEnd::Kind::kTlsError, 0, tls_->error()};
  if (!was_secure && tls_->handshake_done()) handler_.on_secured();
  if (socket == socket_ && !bytes.empty()) deliver(bytes);
  // Handshake messages and alerts, unless they already left with the handler's own output.
  if (socket == socket_ && !ciphertext_.empty()) flush();
}

void Stream::deliver(std::string_view bytes) {
  const Socket* socket = socket_.get();
  if (paused_) return unused_input_.append(bytes);
  if (!unused_input_.empty()) return deliver_after_unused(bytes);
  const std::size_t used = handler_.on_data(bytes);
  if (socket == socket_) unused_input_.append(bytes.substr(used));
}

[[gnu::noinline]] void Stream::deliver_after_unused(std::string_view bytes) {
  const Socket* socket = socket_.get();
  // Moved out first, since the handler may close the stream while it still looks at the bytes.
  Buffer input(loop_.buffers());
  input.swap(unused_input_);
  input.append(bytes);
  input.consume(handler_.on_data(input.view()));
  if (socket == socket_) input.swap(unused_input_);
}

void Stream::end_with(StreamEnd end) {
  end_ = std::move(end);
  end_reported_ = false;
  continuation_.start_soon();
}

void Stream::resume_reading() {
  if (std::exchange(paused_, false) && is_open()) continuation_.start_soon();
}

void Stream::flush() {
  if (congested_ || !socket_) return;
  if (tls_) {
    tls_->encrypt(output_.view());
    output_.clear();
    if (ending_output_) tls_->send_close_notify();
  }
  if (!wire().empty()) send({});
  if (ending_output_ && !congested_) {
    ending_output_ = false;
    ::shutdown(socket_->descriptor(), SHUT_WR);
  }
}

std::size_t Stream::write_through(std::string_view bytes) {
  if (!socket_) return 0;
  if (!tls_) return send(bytes);
  // Fill the first record, so that a header does not travel in one of its own.
  const std::size_t taken = std::min(bytes.size(), kFullOutput - std::min(kFullOutput, output_.size()));
  const std::size_t joined = output_.empty() ? 0 : std::min(taken, 16 * kKiB - output_.size() % (16 * kKiB));
  output_.append(bytes.substr(0, joined));
  tls_->encrypt(output_.view());
  output_.clear();
  tls_->encrypt(bytes.substr(joined, taken - joined));
  send({});
  return taken;
}

/// Sends the wire buffer and then `bytes`, in one call. Returns how many of `bytes` left.
std::size_t Stream::send(std::string_view bytes) {
  Buffer& buffered = wire();
  const ssize_t result = socket_->send(buffered.view(), bytes, ending_output_);
  if (result < 0 && result != -EAGAIN) {
    write_error_ = static_cast<int>(-result);
    congested_ = may_have_input_ = true;
    buffered.clear();
    continuation_.start_soon();
    return 0;
  }
  const std::size_t sent = std::max<ssize_t>(result, 0);
  const std::size_t from_buffer = std::min(sent, buffered.size());
  bytes_written_ += sent;
  if (sent >= kFullOutput / 2) written_this_turn_ += sent;
  if (sent < buffered.size() + bytes.size() || written_this_turn_ >= kLongestTurn) {
    congested_ = true;
    written_this_turn_ = 0;
    end_unless_watched(socket_->await_writable());
  }
  buffered.consume(from_buffer);
  return sent - from_buffer;
}

void Stream::on_writable() {
  if (connecting_) return finish_connecting();
  congested_ = false;
  flush();
  if (!congested_) handler_.on_writable();
}

void Stream::end_output() {
  ending_output_ = true;
  flush();
}

std::uint64_t Stream::bytes_delivered() const {
  int queued = 0;
  if (socket_) ::ioctl(socket_->descriptor(), SIOCOUTQ, &queued);
  return bytes_written_ - std::min<std::uint64_t>(bytes_written_, queued);
}

bool Stream::peer_left_unheard() const {
  return paused_ && socket_ && socket_->poll(POLLRDHUP) != 0;
}

void Stream::abandon_tls() {
  tls_.reset();
  end_.reset();
  end_reported_ = false;
  may_have_input_ = true;
  continuation_.start_soon();
}

void Stream::abort() {
  if (socket_) set_option(socket_->descriptor(), SOL_SOCKET, SO_LINGER, linger{1, 0});
  close();
}

void Stream::close() {
  if (!open_) return;
  if (socket_) std::exchange(socket_, nullptr)->close();
  continuation_.cancel();
  second_look_.cancel();
  tls_.reset();
  end_.reset();
  for (Buffer* buffer : {&output_, &unused_input_, &ciphertext_}) buffer->clear();
  open_ = connecting_ = congested_ = paused_ = may_have_input_ = ending_output_ = end_reported_ = false;
  answered_reads_ = expected_ = write_error_ = 0;
}

}  // namespace hello::net
