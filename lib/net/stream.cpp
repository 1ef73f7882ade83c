#include "net/stream.hpp"

#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

#include <utility>
// Boost 1.81's Asio needs <utility> first.
#include <boost/asio/ip/tcp.hpp>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>

#include "base/errors.hpp"
#include "net/event_loop_impl.hpp"

namespace hello::net {
namespace {

using Tcp = asio::ip::tcp;

/// Holds a default payload with its header, so that the usual request takes one read.
constexpr std::size_t kInboxSize = 2560;
constexpr std::size_t kUsualRead = 20 * kKiB;

/// A peer that reads as fast as we write must still leave the other connections their turn.
constexpr std::size_t kLongestTurn = 2 * kMiB;

template <typename Value>
void set_option(int fd, int level, int option, const Value& value) {
  ::setsockopt(fd, level, option, &value, sizeof value);
}

StreamEnd socket_error(int error) {
  return {StreamEnd::Kind::kSocketError, error};
}

}  // namespace

/// Shared with pending operations, so that they can complete harmlessly after the stream has closed or gone.
struct Stream::Socket : boost::intrusive_ref_counter<Socket, boost::thread_unsafe_counter> {
  using Ref = boost::intrusive_ptr<Socket>;

  Socket(asio::io_context& context, Stream& owner) : stream(&owner), tcp(context) {}

  Stream* stream;  ///< Null once closed.
  asio::basic_stream_socket<Tcp, Executor> tcp;
  char inbox[kInboxSize];
};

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
      continuation_(loop, [this] {
        const Socket::Ref socket(socket_);
        if (!paused_ && !unused_input_.empty()) deliver({});
        if (socket->stream != nullptr) proceed();
      }) {}

Stream::~Stream() {
  close();
}

int Stream::open(Descriptor socket, bool is_v6) {
  const int creation_error = socket ? 0 : errno;
  socket_ = Socket::Ref(new Socket(loop_.impl().context, *this)).detach();
  if (!socket) return creation_error;
  ErrorCode error;
  socket_->tcp.assign(is_v6 ? Tcp::v6() : Tcp::v4(), socket.get(), error);
  if (!error) socket.release();
  return error.value();
}

void Stream::accept(Descriptor socket, const TlsContext* tls) {
  // Asio needs the family only for calls that an accepted socket never makes.
  if (const int error = open(std::move(socket), false)) return end_with(socket_error(error));
  if (tls != nullptr) tls_.emplace(*tls, ciphertext_);
  read();
}

void Stream::connect(const Endpoint& peer, const Endpoint* source, const TlsContext* tls,
                     const TlsTicket& ticket) {
  const int type = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC;
  if (const int error = open(Descriptor(::socket(peer.data()->sa_family, type, 0)), peer.is_v6())) {
    return end_with(socket_error(error));
  }
  const int fd = socket_->tcp.native_handle();
  set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
  if (source != nullptr) {
    set_option(fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, 1);
    if (::bind(fd, source->data(), Endpoint::size()) != 0) return end_with(socket_error(errno));
  }
  Tcp::endpoint endpoint;
  std::memcpy(endpoint.data(), peer.data(), Endpoint::size());
  socket_->tcp.async_connect(endpoint, [socket = Socket::Ref(socket_), tls, ticket](ErrorCode error) {
    Stream* self = socket->stream;
    if (self == nullptr) return;
    if (error) return self->end_with(socket_error(error.value()));
    if (tls != nullptr) self->tls_.emplace(*tls, self->ciphertext_, ticket);
    self->handler_.on_connected();
    if (socket->stream == nullptr) return;
    self->flush();
    self->read();
  });
}

void Stream::read() {
  reading_ = true;
  socket_->tcp.async_read_some(asio::buffer(socket_->inbox), [socket = Socket::Ref(socket_)](
                                                                 const ErrorCode& error, std::size_t size) {
    Stream* self = socket->stream;
    if (self == nullptr) return;
    self->reading_ = false;
    if (!error) {
      self->on_read(size);
    } else if (error != asio::error::eof) {
      self->end_ = socket_error(error.value());
    } else if (self->write_error_ == ECONNRESET) {
      self->end_ = socket_error(ECONNRESET);  // A write met the reset first, and reads then see a plain end.
    } else {
      self->end_ = {self->tls_ ? StreamEnd::Kind::kClosedWithoutNotify : StreamEnd::Kind::kClosed};
    }
    if (socket->stream != nullptr) self->proceed();
  });
}

void Stream::on_read(std::size_t size) {
  std::string_view bytes(socket_->inbox, size);
  if (size == kInboxSize && !paused_) {
    char* space = loop_.impl().received.get();
    const std::size_t room = std::clamp<std::uint64_t>(expected_, kUsualRead, EventLoop::Impl::kLargestRead);
    std::memcpy(space, bytes.data(), size);
    const ssize_t more = ::recv(socket_->tcp.native_handle(), space + size, room - size, 0);
    if (more < 0 && errno != EAGAIN && errno != EINTR) end_ = socket_error(errno);
    bytes = {space, size + std::max<ssize_t>(more, 0)};
  }
  bytes_received_ += bytes.size();
  if (!tls_) return deliver(bytes);

  const Socket* socket = socket_;
  const bool was_secure = tls_->handshake_done();
  bytes = tls_->decrypt(bytes, {loop_.impl().decrypted.get(), EventLoop::Impl::kLargestDecrypted});
  if (tls_->state() == TlsSession::State::kClosedByPeer) end_ = {StreamEnd::Kind::kClosed};
  if (tls_->state() == TlsSession::State::kFailed) end_ = {StreamEnd::Kind::kTlsError, 0, tls_->error()};
  if (!was_secure && tls_->handshake_done()) handler_.on_secured();
  if (socket->stream != nullptr && !bytes.empty()) deliver(bytes);
  // Handshake messages and alerts, unless they already left with the handler's own output.
  if (socket->stream != nullptr && !ciphertext_.empty()) flush();
}

void Stream::deliver(std::string_view bytes) {
  const Socket* socket = socket_;
  if (paused_) return unused_input_.append(bytes);
  if (unused_input_.empty()) {
    const std::size_t used = handler_.on_data(bytes);
    if (socket->stream != nullptr) unused_input_.append(bytes.substr(used));
    return;
  }
  // Moved out first, since the handler may close the stream while it still looks at the bytes.
  Buffer input(loop_.buffers());
  input.swap(unused_input_);
  input.append(bytes);
  input.consume(handler_.on_data(input.view()));
  if (socket->stream != nullptr) input.swap(unused_input_);
}

void Stream::proceed() {
  if (!end_) {
    if (!paused_ && !reading_) read();
    return;
  }
  // A plain end waits its turn behind the bytes that came before it.
  const bool input_first = !unused_input_.empty() && (paused_ || continuation_.pending());
  if (end_reported_ || (input_first && !end_->is_failure())) return;
  end_reported_ = true;
  handler_.on_end(StreamEnd(*end_));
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
  if (congested_ || !is_open()) return;
  if (tls_) {
    tls_->encrypt(output_.view());
    output_.clear();
    if (ending_output_) tls_->send_close_notify();
  }
  if (!wire().empty()) send({});
  if (ending_output_ && !congested_) {
    ending_output_ = false;
    ::shutdown(socket_->tcp.native_handle(), SHUT_WR);
  }
}

std::size_t Stream::write_through(std::string_view bytes) {
  if (!is_open()) return 0;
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
  const int fd = socket_->tcp.native_handle();
  iovec parts[] = {{buffered.data(), buffered.size()}, {const_cast<char*>(bytes.data()), bytes.size()}};
  const msghdr message{.msg_iov = parts, .msg_iovlen = 2};
  const ssize_t result = bytes.empty() ? ::send(fd, buffered.data(), buffered.size(), MSG_NOSIGNAL)
                                       : ::sendmsg(fd, &message, MSG_NOSIGNAL);
  if (result < 0 && errno != EAGAIN && errno != EINTR) {
    // What the peer sent before it went, such as an early answer, is read first.
    write_error_ = errno;
    congested_ = true;
    buffered.clear();
    if (!reading_ && (paused_ || end_)) end_with(socket_error(write_error_));
    return 0;
  }
  const std::size_t sent = std::max<ssize_t>(result, 0);
  const std::size_t from_buffer = std::min(sent, buffered.size());
  bytes_written_ += sent;
  if (sent >= kFullOutput / 2) written_this_turn_ += sent;
  if (sent < buffered.size() + bytes.size() || written_this_turn_ >= kLongestTurn) await_writable();
  buffered.consume(from_buffer);
  return sent - from_buffer;
}

void Stream::await_writable() {
  congested_ = true;
  written_this_turn_ = 0;
  socket_->tcp.async_wait(Tcp::socket::wait_write, [socket = Socket::Ref(socket_)](ErrorCode) {
    if (socket->stream != nullptr) socket->stream->on_writable();
  });
}

void Stream::on_writable() {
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
  if (is_open()) ::ioctl(socket_->tcp.native_handle(), SIOCOUTQ, &queued);
  return bytes_written_ - std::min<std::uint64_t>(bytes_written_, queued);
}

void Stream::abort() {
  if (is_open()) set_option(socket_->tcp.native_handle(), SOL_SOCKET, SO_LINGER, linger{1, 0});
  close();
}

void Stream::close() {
  if (!is_open()) return;
  const Socket::Ref socket(std::exchange(socket_, nullptr), /*add_ref=*/false);
  socket->stream = nullptr;
  ErrorCode ignored;
  socket->tcp.close(ignored);
  continuation_.cancel();
  tls_.reset();
  end_.reset();
  for (Buffer* buffer : {&output_, &unused_input_, &ciphertext_}) buffer->clear();
  congested_ = paused_ = reading_ = ending_output_ = end_reported_ = false;
  expected_ = write_error_ = 0;
}

}  // namespace hello::net
