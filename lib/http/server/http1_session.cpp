#include <boost/beast/http/status.hpp>
#include <charconv>

#include "http/http1_parser.hpp"
#include "http/server/connection.hpp"
#include "http/server/server_loop.hpp"

namespace hello::http {
namespace {

using Phase = Activity::Phase;
using Delivery = Response::Delivery;

constexpr char kTlsHandshakeByte = 0x16;

/// A further pipelined request is read only while this much of the memory budget is left.
constexpr std::size_t kRoomForRequest = 32 * kKiB;

std::string_view status_line(int status) {
  // Never destroyed, since a server that is someone's static object still answers during exit.
  static const auto& kLines = *new std::vector<std::string>([] {
    std::vector<std::string> lines(1000);
    for (unsigned code = 100; code < lines.size(); ++code) {
      const auto known = boost::beast::http::int_to_status(code);
      const std::string reason(known == boost::beast::http::status::unknown ? "" : obsolete_reason(known));
      lines[code] = "HTTP/1.1 " + std::to_string(code) + " " + reason + "\r\n";
    }
    return lines;
  }());
  return kLines.at(status);
}

void write_header(net::Buffer& output, const Response& response, const ServerExchange::Transfer& transfer,
                  std::string_view date) {
  constexpr std::size_t kFixedPartsAtMost = 200;
  char* out =
      output.prepare(kFixedPartsAtMost + response.content_type.size() + response.headers.lines().size());
  out = response.status == 200 ? put(out, "HTTP/1.1 200 OK\r\n") : put(out, status_line(response.status));
  out = put(put(out, "Date: "), date);
  if (response.may_have_body()) {
    if (!response.content_type.empty()) out = put(put(out, "\r\nContent-Type: "), response.content_type);
    out = put(out, "\r\nContent-Length: ");
    out = std::to_chars(out, out + 20, response.body.size()).ptr;
  }
  if (transfer.close_after) {
    out = put(out, "\r\nConnection: close");
  } else if (transfer.http10) {
    out = put(out, "\r\nConnection: keep-alive");
  }
  output.commit(put(put(put(out, "\r\n"), response.headers.lines()), "\r\n"));
}

/// Reads requests as they come, and answers them in order.
class Http1Session final : public Session, private Http1Parser::Handler {
 public:
  explicit Http1Session(Connection& connection)
      : connection_(connection),
        stream_(connection.stream()),
        parser_(Http1Parser::Reads::kRequests, *this, kMaxRequestHeaderSize) {}

  ~Http1Session() override {
    queue_.clear_and_dispose([](ServerExchange* exchange) { exchange->detach(); });
  }

  std::size_t receive(std::string_view bytes) override {
    std::string_view input = bytes;
    if (requests_ == 0 && input.starts_with(kTlsHandshakeByte) && !parser_.in_message()) {
      give_up(400, "this port speaks plain HTTP, not HTTPS");
    }
    while (!input.empty() && !reading_over_) {
      if (!parser_.in_message() && !has_room_for_request()) {
        stream_.pause_reading();
        paused_ = true;
        break;
      }
      const auto progress = parser_.parse(input);
      if (progress == Http1Parser::Progress::kNeedMore) break;
      if (progress == Http1Parser::Progress::kFailed) {
        give_up(parser_.failure().status, parser_.failure().text);
      } else {
        end_request();
      }
    }
    if (discarded_ > kMaxDiscardedSize) stop_reading();
    if (shutting_down_ && !queue_.empty()) make_last(queue_.back());
    has_unread_input_ = !input.empty();
    stream_.expect_bytes(parser_.body_bytes_left());
    return reading_over_ ? bytes.size() : bytes.size() - input.size();
  }

  void on_input_end() override {
    if (parser_.in_message() && !reading_over_) give_up(400, "the request ended before it was complete");
    reading_over_ = input_ended_ = true;
  }

  void on_response_due(ServerExchange&) override {}

  [[gnu::flatten]] void transmit() override {
    if (!queue_.empty()) write_responses();
    if (!stream_.is_open()) return;
    const bool never_answered = !queue_.empty() && queue_.front().stalled() && (input_ended_ || leaving_);
    if (writing_over_ || never_answered || (reading_over_ && queue_.empty())) {
      return connection_.finish(!peer_asked_to_close_ || has_unread_input_ || !queue_.empty());
    }
    stream_.flush();
    if (paused_ && has_room_for_request()) {
      paused_ = false;
      stream_.resume_reading();
    }
  }

  Activity activity() const override {
    if (!reading_over_ && !paused_) {
      if (parser_.in_body()) return {Phase::kBody, requests_, body_bytes_};
      if (parser_.in_message() || has_unread_input_ || requests_ == 0) return {Phase::kHeader, requests_};
    }
    return {queue_.empty() || queue_.front().stalled() ? Phase::kIdle : Phase::kWorking, requests_};
  }

  void on_timeout() override {
    const Phase phase = activity().phase;
    if (phase == Phase::kHeader) give_up(408, "the header did not arrive within --header_timeout");
    if (phase == Phase::kBody) give_up(408, "the body arrived too slowly for --idle_timeout");
    write_responses();
  }

  void announce_shutdown() override {
    shutting_down_ = true;
    if (!queue_.empty()) make_last(queue_.back());
  }

  void finish_shutdown() override {
    leaving_ = true;
    if (queue_.empty() && (!has_unread_input_ || parser_.in_body())) reading_over_ = true;
  }

 private:
  void on_request_line(std::string_view method, std::string_view target) override {
    begin_request();
    arriving_->set_method(method);
    arriving_->set_target(target);
  }

  void on_field(std::string_view name, std::string_view value) override { arriving_->add_field(name, value); }

  void on_header_end(const Http1Parser::Framing& framing) override {
    ServerExchange::Transfer& transfer = arriving_->transfer;
    transfer.http10 = framing.http10;
    transfer.wants_continue = framing.expects_continue && framing.has_body;
    transfer.close_after = transfer.close_after || !framing.keep_alive;
    last_request_ = transfer.close_after;
    keep_alive_ = framing.keep_alive;
    arriving_->end_header(framing.has_body, framing.content_length);
    // There is no telling whether a refused peer will still send the body that it asked about.
    const bool body_in_doubt =
        transfer.wants_continue || framing.content_length.value_or(0) > kMaxDiscardedSize;
    if (arriving_->answered() && body_in_doubt) discarded_ = kMaxDiscardedSize + 1;
  }

  void on_body(std::string_view piece) override {
    body_bytes_ += piece.size();
    if (arriving_ == nullptr || arriving_->answered()) {
      discarded_ += piece.size();
    } else {
      arriving_->add_body(piece);
    }
  }

  void begin_request() {
    arriving_ = &connection_.loop().new_exchange(connection_);
    queue_.push_back(*arriving_);
  }

  void end_request() {
    ++requests_;
    discarded_ = 0;
    reading_over_ = last_request_;
    peer_asked_to_close_ = !keep_alive_;
    if (arriving_ != nullptr) std::exchange(arriving_, nullptr)->end_request();
    // Writing at once keeps one exchange in use, and in the cache, however deep the pipeline.
    if (!shutting_down_) write_responses();
  }

  bool has_room_for_request() {
    if (stream_.congested()) return false;
    return queue_.empty() ||
           (queue_.size() < kMaxPipelinedRequests && connection_.loop().memory().has(kRoomForRequest));
  }

  /// Answers the request that is arriving, unless that has been done, and reads no further.
  void give_up(int status, std::string_view cause) {
    if (arriving_ == nullptr && !parser_.in_body()) begin_request();
    if (arriving_ != nullptr) arriving_->reject(status, cause);
    stop_reading();
  }

  void stop_reading() {
    if (arriving_ != nullptr) arriving_->transfer.close_after = true;
    reading_over_ = true;
  }

  void make_last(ServerExchange& exchange) {
    exchange.transfer.close_after = last_request_ = true;
    if (exchange.request_ended()) reading_over_ = true;
  }

  [[gnu::noinline]] void write_responses() {
    while (!queue_.empty() && !writing_over_ && !stream_.congested()) {
      ServerExchange& exchange = queue_.front();
      ServerExchange::Transfer& transfer = exchange.transfer;
      const Delivery delivery = exchange.response().delivery;
      if (!exchange.due()) {
        const bool waiting = std::exchange(transfer.wants_continue, false) && !exchange.answered();
        if (waiting && !exchange.request_ended()) stream_.output().append("HTTP/1.1 100 Continue\r\n\r\n");
        return;
      }
      if (delivery == Delivery::kStall) return;
      if (delivery == Delivery::kReset) {
        reading_over_ = writing_over_ = true;
        stream_.flush();
        return connection_.abort();
      }
      if (!transfer.header_sent) {
        exchange.begin_response();
        write_header(stream_.output(), exchange.response(), transfer, connection_.loop().date());
      }
      if (!transfer.upload.write_to(stream_)) return;
      if (transfer.close_after || delivery == Delivery::kTruncate) reading_over_ = writing_over_ = true;
      if (arriving_ == &exchange) arriving_ = nullptr;
      queue_.pop_front();
      exchange.detach();
      if (stream_.output().size() >= net::Stream::kFullOutput) stream_.flush();
    }
  }

  Connection& connection_;
  net::Stream& stream_;
  Http1Parser parser_;
  ServerExchange::List queue_;          ///< Not yet fully answered, oldest first.
  ServerExchange* arriving_ = nullptr;  ///< Null too while the body of an answered request is dropped.
  std::uint64_t requests_ = 0;
  std::uint64_t body_bytes_ = 0;
  std::uint64_t discarded_ = 0;
  bool keep_alive_ = true;
  bool last_request_ = false;
  bool peer_asked_to_close_ = false;
  bool has_unread_input_ = false;
  bool paused_ = false;
  bool input_ended_ = false;
  bool reading_over_ = false;
  bool writing_over_ = false;
  bool shutting_down_ = false;
  bool leaving_ = false;
};

}  // namespace

std::unique_ptr<Session> make_http1_session(Connection& connection) {
  return std::make_unique<Http1Session>(connection);
}

}  // namespace hello::http
