#include "http/server/server_exchange.hpp"

#include <fmt/format.h>
#include <glog/logging.h>

#include "base/text.hpp"
#include "http/server/server_connection.hpp"
#include "http/server/server_loop.hpp"
#include "http/url.hpp"

namespace hello::http {
namespace {

/// A connection's only exchange may hold this much even when the budget is spent, so that small requests such
/// as health checks are still answered.
constexpr std::size_t kAlwaysAllowed = 16 * kKiB;

/// Storage larger than this is not kept for the next request.
constexpr std::size_t kLargestKept = 2 * kKiB;

/// A body's buffer grows to this many times what has arrived. More would let a peer claim memory with bytes
/// that it never sends, and less would mean more copying.
constexpr std::size_t kBodyGrowth = 4;

void empty_out(std::string& text) {
  text.clear();
  if (text.capacity() > kLargestKept) text.shrink_to_fit();
}

void empty_out(Headers& headers) {
  headers.clear();
  if (headers.memory_size() > kLargestKept) std::exchange(headers, {});
}

}  // namespace

ServerExchange::ServerExchange(ServerLoop& loop)
    : loop_(loop),
      body_(loop.events().buffers()),
      memory_(loop.memory()),
      delay_(loop.events(), [this] { become_due(); }) {}

void ServerExchange::attach(ServerConnection& connection, void* codec_state) {
  codec_state_ = codec_state;
  connection_ = &connection;
  ++connection.exchanges;
}

template <typename Action>
void ServerExchange::call_handler(const Action& action) {
  try {
    action();
  } catch (const std::exception& error) {
    LOG_EVERY_T(ERROR, 10) << "A request could not be handled: " << printable(error.what());
    if (is_streamed()) cancel();
    if (!answered()) refuse(500, "internal error; see the server's log");
  }
}

void ServerExchange::set_method(std::string_view method) {
  if (method_ != method) method_ = method;
  request_.method = method_;
}

void ServerExchange::set_target(std::string_view target) {
  header_size_ += target.size();
  if (header_size_ > kMaxRequestHeaderSize) return;
  if (target_ != target) target_ = target;
  request_.query = target_;
  // `http://host/path` names the same resource as `/path`.
  if (!target.starts_with('/')) request_.query.remove_prefix(origin_in(target).size());
  request_.path = take_until(request_.query, '?');
  if (request_.path.empty()) request_.path = "/";
}

void ServerExchange::add_field(std::string_view name, std::string_view value) {
  header_size_ += name.size() + value.size();
  if (header_size_ <= kMaxRequestHeaderSize && request_.headers.size() <= kMaxRequestFields) {
    request_.headers.add(name, value);
  }
}

void ServerExchange::end_header(bool has_body, std::optional<std::uint64_t> declared_size) {
  request_stage_ = RequestStage::kBody;
  if (std::exchange(header_size_, 0) > kMaxRequestHeaderSize) {
    const bool target_did_not_fit = request_.path.empty();
    return reject(target_did_not_fit ? 414 : 431,
                  fmt::format("the header is over the limit of {}", format_size(kMaxRequestHeaderSize)));
  }
  if (request_.headers.size() > kMaxRequestFields) {
    return reject(431, fmt::format("the header has more fields than the limit of {}", kMaxRequestFields));
  }
  if (!claim(0) || !has_body) return;
  call_handler([&] { loop_.handler().on_header(*this); });
  if (streaming_) return;
  largest_body_ = declared_size.value_or(loop_.settings().max_body_size);
  if (largest_body_ > loop_.settings().max_body_size) reject_as_too_large();
}

void ServerExchange::add_body(std::string_view piece) {
  body_received_ += piece.size();
  if (!takes_body()) return;
  if (streaming_) return call_handler([&] { streaming_->handler->on_data(piece); });
  if (body_received_ > largest_body_) return reject_as_too_large();
  if (body_received_ > body_.capacity()) {
    const std::uint64_t room = std::min(largest_body_, body_received_ * kBodyGrowth);
    if (!claim(net::BufferPool::block_size(room))) return;
    body_.prepare(room - body_.size());
  }
  body_.append(piece);
}

void ServerExchange::add_trailer(std::string_view name, std::string_view value) {
  // The codecs refuse trailers over the size limit. Fields past the limit on their number are dropped.
  header_size_ += name.size() + value.size();
  if (header_size_ <= kMaxRequestHeaderSize && request_.trailers.size() < kMaxRequestFields)
    request_.trailers.add(name, value);
}

void ServerExchange::end_request() {
  request_stage_ = RequestStage::kComplete;
  if (!takes_body()) return;
  if (streaming_) return call_handler([&] { streaming_->handler->on_end(); });
  request_.body = body_.view();
  response_stage_ = ResponseStage::kWithHandler;
  call_handler([&] { loop_.handler().on_request(*this); });
}

void ServerExchange::add_upgraded_bytes(std::string_view bytes) {
  call_handler([&] { streaming_->handler->on_data(bytes); });
}

void ServerExchange::end_upgraded_bytes() {
  call_handler([&] { streaming_->handler->on_end(); });
}

bool ServerExchange::claim(std::size_t body_capacity) {
  // No part of a block beyond the largest body is ever touched.
  const std::size_t size = sizeof(*this) + request_.headers.memory_size() + target_.size() + reserved_ +
                           std::min<std::uint64_t>(body_capacity, loop_.settings().max_body_size);
  if (memory_.try_set(size)) return true;
  if (size <= kAlwaysAllowed && connection_ != nullptr && connection_->exchanges == 1) {
    memory_.set(size);
    return true;
  }
  reject(503, loop_.settings().no_memory_cause());
  return false;
}

bool ServerExchange::reserve(std::size_t bytes) {
  reserved_ += bytes;
  return claim(body_.capacity());
}

void ServerExchange::reject_as_too_large() {
  reject(413, fmt::format("the body is over the limit of {} (--max_body_size)",
                          format_size(loop_.settings().max_body_size)));
}

void ServerExchange::reject(int status, std::string_view cause) {
  if (is_streamed()) return cancel();
  if (answered()) return;
  request_.body = {};
  body_.clear();
  empty_out(request_.headers);
  memory_.set(std::min(memory_.size(), sizeof(*this) + kLargestKept));
  refuse(status, cause);
}

Peer& ServerExchange::peer() {
  return connection_ != nullptr ? connection_->peer() : *orphaned_peer_;
}

void ServerExchange::respond() {
  response_stage_ = ResponseStage::kDelayed;
  if (response_.is_error) [[unlikely]]
    loop_.handler().on_refusal(*this);
  if (connection_ == nullptr) return recycle();
  if (response_.delay > Duration::zero()) return delay_.start_after(response_.delay);
  become_due();
}

void ServerExchange::become_due() {
  response_stage_ = ResponseStage::kDue;
  connection_->on_response_ready(*this);
}

void ServerExchange::stream(std::unique_ptr<StreamHandler> handler, bool respond_in_pieces) {
  if (connection_ == nullptr) return recycle();
  streaming_ = std::make_unique<Streaming>(loop_.memory());
  streaming_->takes_body = !request_ended();
  streaming_->handler = std::move(handler);
  response_stage_ = ResponseStage::kNotAsked;  // The stream handler goes when the connection does.
  if (!respond_in_pieces) return;
  streaming_->body.emplace(loop_.events(),
                           [this] { call_handler([&] { streaming_->handler->on_writable(); }); });
  respond();
}

bool ServerExchange::write(std::string_view piece) {
  BodyStream& body = *streaming_->body;
  if (response_.delivery == Response::Delivery::kReset || body.is_finished()) return false;
  body.write(piece);
  if (!streaming_->memory.try_set(body.memory_size())) {
    cancel();
    return false;
  }
  if (due()) connection_->on_response_ready(*this);
  return !body.is_full();
}

void ServerExchange::finish(const Headers& trailers) {
  streaming_->body->finish(trailers);
  if (due()) connection_->on_response_ready(*this);
}

void ServerExchange::cancel() {
  if (std::exchange(response_.delivery, Response::Delivery::kReset) == Response::Delivery::kReset) return;
  streaming_->takes_body = false;
  if (due()) connection_->on_response_ready(*this);
}

OutgoingBody ServerExchange::begin_response() {
  loop_.count_response(response_.status);
  if (response_.status != 101 && (!response_.may_have_body() || request_.method == "HEAD")) return {};
  if (is_streamed()) {
    streaming_->body->start();
    return {.stream = &*streaming_->body};
  }
  const std::uint64_t size = response_.body.size();
  if (response_.delivery != Response::Delivery::kNormal) return {response_.body, size / 2};
  return {.whole = response_.body,
          .size = size,
          .trailers = response_.trailers.size() > 0 ? &response_.trailers : nullptr};
}

void ServerExchange::detach() {
  ServerConnection& connection = *std::exchange(connection_, nullptr);
  --connection.exchanges;
  if (response_stage_ != ResponseStage::kWithHandler) return recycle();
  orphaned_peer_ = std::make_unique<Peer>(connection.peer());
  loop_.keep_for_handler(*this);
}

void ServerExchange::recycle() {
  delay_.cancel();
  body_.clear();
  memory_.set(0);
  orphaned_peer_.reset();
  streaming_.reset();
  if (request_.trailers.size() > 0) request_.trailers = {};
  request_.method = request_.path = request_.query = request_.body = {};
  empty_out(request_.headers);
  empty_out(response_.headers);
  empty_out(response_.storage);
  if (response_.trailers.size() > 0) empty_out(response_.trailers);
  response_.is_error = false;
  if (target_.size() > kLargestKept) empty_out(target_);
  if (method_.size() > kLargestKept) empty_out(method_);
  response_.status = 200;
  response_.content_type = {};
  response_.body = {};
  if (response_.owner) response_.owner.reset();
  response_.delay = {};
  response_.delivery = Response::Delivery::kNormal;
  largest_body_ = body_received_ = header_size_ = reserved_ = 0;
  request_stage_ = RequestStage::kHeader;
  response_stage_ = ResponseStage::kNotAsked;
  loop_.recycle(*this);
}

void Response::set_error(int error_status, std::string_view cause) {
  status = error_status;
  is_error = true;
  trailers.clear();
  content_type = "text/plain; charset=utf-8";
  if (!headers.find("X-Content-Type-Options")) headers.add("X-Content-Type-Options", "nosniff");
  if (status == 503 && !headers.find("Retry-After")) headers.add("Retry-After", "1");
  storage = std::string(cause) + '\n';
  body = Body(storage);
}

}  // namespace hello::http
