#include "http/h1/parser.hpp"
#include "http/h1/ring.hpp"
#include "http/h1/writer.hpp"
#include "http/server/server_loop.hpp"

namespace hello::http {
namespace {

using Phase = Activity::Phase;
using Delivery = Response::Delivery;

constexpr char kTlsHandshakeByte = 0x16;

/// A further pipelined request is read only while this much of the memory budget is left.
constexpr std::size_t kRoomForRequest = 32 * kKiB;

/// Reads requests as they come, and answers them in order.
class Http1ServerCodec final : public ServerCodec, private Http1Parser::Handler {
 public:
  explicit Http1ServerCodec(ServerConnection& connection)
      : connection_(connection),
        transport_(connection.transport()),
        parser_(Http1Parser::Reads::kRequests, *this, kMaxRequestHeaderSize) {}

  ~Http1ServerCodec() override {
    for (; !queue_.empty(); queue_.pop_front()) queue_.front().exchange->detach();
  }

  std::size_t receive(std::string_view bytes) override {
    std::string_view input = bytes;
    if (requests_ == 0 && input.starts_with(kTlsHandshakeByte) && !parser_.in_message()) {
      give_up(400, "this port speaks plain HTTP, not HTTPS");
    }
    while (!input.empty() && reading_ == Reading::kOn) {
      if (!may_read()) {
        transport_.pause_reading();
        reading_ = Reading::kPaused;
      } else if (writing_ == Writing::kUpgraded) {
        queue_.front().exchange->add_upgraded_bytes(std::exchange(input, {}));
      } else if (!parse(input)) {
        break;
      }
    }
    if (discarded_ > kMaxDiscardedSize) stop_reading();
    if (shutdown_ != Shutdown::kNone && !queue_.empty()) make_last(queue_.back());
    has_unread_input_ = !input.empty();
    transport_.expect_bytes(parser_.body_bytes_left());
    return reading_over() ? bytes.size() : bytes.size() - input.size();
  }

  void on_input_end() override {
    if (writing_ == Writing::kUpgraded) queue_.front().exchange->end_upgraded_bytes();
    if (parser_.in_message() && !reading_over()) give_up(400, "the request ended before it was complete");
    reading_ = Reading::kPeerClosed;
  }

  void on_response_ready(ServerExchange&) override {}

  void transmit() override {
    if (!queue_.empty()) write_responses();
    if (!transport_.is_open() || writing_ == Writing::kHandedOver) return;
    if (writing_ == Writing::kOver || (reading_over() && queue_.empty()) || waits_in_vain()) {
      const bool peer_may_send_more = last_request_ != LastRequest::kByPeer || has_unread_input_;
      return connection_.finish(peer_may_send_more || !queue_.empty());
    }
    transport_.flush_soon();
    if (reading_ == Reading::kPaused && may_read()) {
      reading_ = Reading::kOn;
      transport_.resume_reading();
    }
  }

  Activity activity() const override {
    if (reading_ == Reading::kOn) {
      if (parser_.in_body()) return {Phase::kBody, requests_, body_bytes_};
      if (parser_.in_message() || has_unread_input_ || requests_ == 0) return {Phase::kHeader, requests_};
    }
    return {queue_.empty() || queue_.front().exchange->stalled() ? Phase::kIdle : Phase::kWorking, requests_};
  }

  void on_timeout() override {
    const Phase phase = activity().phase;
    if (phase == Phase::kHeader) give_up(408, "the header did not arrive within --header_timeout");
    if (phase == Phase::kBody) give_up(408, "the body arrived too slowly for --idle_timeout");
    write_responses();
  }

  void announce_shutdown() override {
    shutdown_ = Shutdown::kAnnounced;
    if (!queue_.empty()) make_last(queue_.back());
  }

  void finish_shutdown() override {
    shutdown_ = Shutdown::kFinishing;
    if (queue_.empty() && (!has_unread_input_ || parser_.in_body())) end_reading();
  }

 private:
  /// A request whose response has not been written whole.
  struct Pending {
    ServerExchange* exchange = nullptr;
    ResponseFraming framing;
    bool wants_continue = false;
    bool wants_upgrade = false;
  };

  enum class Reading : std::uint8_t { kOn, kPaused, kOver, kPeerClosed };

  /// How far the oldest response has been written.
  enum class Writing : std::uint8_t {
    kHead,
    kBody,
    kUpgraded,    ///< It was a 101, and the bytes that follow are no longer HTTP.
    kOver,        ///< The connection's last response has been written.
    kHandedOver,  ///< It was a 101, and the connection goes on with another codec.
  };

  /// Whether the newest request is the connection's last, and who said so.
  enum class LastRequest : std::uint8_t { kNo, kByServer, kByPeerArriving, kByPeer };

  enum class Shutdown : std::uint8_t { kNone, kAnnounced, kFinishing };

  bool reading_over() const { return reading_ >= Reading::kOver; }
  void end_reading() { reading_ = std::max(reading_, Reading::kOver); }

  /// The oldest response will never come, and nobody is left to wait for it.
  bool waits_in_vain() const {
    return !queue_.empty() && queue_.front().exchange->stalled() &&
           (reading_ == Reading::kPeerClosed || shutdown_ == Shutdown::kFinishing);
  }

  bool may_read() {
    // A route that answers a stream piece by piece gets no more of it than the peer reads of the answer.
    if (parser_.in_message()) return arriving_ == nullptr || !arriving_->is_backed_up();
    if (transport_.congested()) return false;
    if (queue_.empty()) return writing_ != Writing::kHandedOver;
    // What follows a request to upgrade may not be HTTP.
    if (queue_.back().wants_upgrade)
      return writing_ == Writing::kUpgraded && !queue_.back().exchange->is_backed_up();
    return queue_.size() < kMaxPipelinedRequests && connection_.loop().memory().has(kRoomForRequest);
  }

  /// Returns false if it needs more input.
  bool parse(std::string_view& input) {
    const auto progress = parser_.parse(input);
    if (progress == Http1Parser::Progress::kComplete) end_request();
    if (progress == Http1Parser::Progress::kFailed) give_up(parser_.failure().status, parser_.failure().text);
    return progress != Http1Parser::Progress::kNeedMore;
  }

  void on_request_line(std::string_view method, std::string_view target) override {
    begin_request();
    arriving_->set_method(method);
    arriving_->set_target(target);
  }

  void on_field(std::string_view name, std::string_view value) override { arriving_->add_field(name, value); }

  void on_header_end(const Http1Parser::Framing& framing) override {
    Pending& pending = queue_.back();
    pending.framing.http10 = framing.http10;
    pending.wants_continue = framing.expects_continue && framing.has_body;
    pending.wants_upgrade = framing.upgrade;
    if (!framing.keep_alive) {
      pending.framing.close_after = true;
      last_request_ = LastRequest::kByPeerArriving;
    }
    arriving_->end_header(framing.has_body, framing.content_length);
    // There is no telling whether a refused peer will still send the body that it asked about.
    const bool body_in_doubt =
        pending.wants_continue || framing.content_length.value_or(0) > kMaxDiscardedSize;
    if (body_in_doubt && !arriving_->takes_body()) discarded_ = kMaxDiscardedSize + 1;
  }

  void on_body(std::string_view piece) override {
    body_bytes_ += piece.size();
    if (arriving_ != nullptr && arriving_->takes_body()) {
      arriving_->add_body(piece);
    } else {
      discarded_ += piece.size();
    }
  }

  void on_trailer(std::string_view name, std::string_view value) override {
    if (arriving_ != nullptr) arriving_->add_trailer(name, value);
  }

  void begin_request() {
    arriving_ = &connection_.loop().new_exchange(connection_);
    queue_.push_back({arriving_});
  }

  void end_request() {
    ++requests_;
    discarded_ = 0;
    if (last_request_ == LastRequest::kByPeerArriving) last_request_ = LastRequest::kByPeer;
    if (last_request_ != LastRequest::kNo) end_reading();
    if (arriving_ != nullptr) std::exchange(arriving_, nullptr)->end_request();
    // Writing at once keeps one exchange in use, and in the cache, however deep the pipeline.
    if (shutdown_ == Shutdown::kNone) write_responses();
  }

  /// Refuses the request that is arriving, unless it has been answered, and reads no further.
  void give_up(int status, std::string_view cause) {
    if (arriving_ == nullptr && !parser_.in_body()) begin_request();
    if (arriving_ != nullptr) arriving_->reject(status, cause);
    stop_reading();
  }

  void stop_reading() {
    if (arriving_ != nullptr) queue_.back().framing.close_after = true;
    end_reading();
  }

  void make_last(Pending& pending) {
    pending.framing.close_after = true;
    last_request_ = std::max(last_request_, LastRequest::kByServer);
    if (pending.exchange->request_ended() && writing_ != Writing::kUpgraded) end_reading();
  }

  void write_responses() {
    while (!queue_.empty() && writing_ < Writing::kOver && !transport_.congested()) {
      Pending& pending = queue_.front();
      ServerExchange& exchange = *pending.exchange;
      if (std::exchange(pending.wants_continue, false) && exchange.takes_body() && !exchange.request_ended())
        transport_.output().append("HTTP/1.1 100 Continue\r\n\r\n");
      const Delivery delivery = exchange.response().delivery;
      if (!exchange.due() || delivery == Delivery::kStall) return;
      if (delivery == Delivery::kReset) {
        end_writing();
        transport_.flush();
        return connection_.abort();
      }
      if (delivery >= Delivery::kRawBytes) return write_malformed(pending);
      if (writing_ == Writing::kHead) write_head(pending);
      const bool is_raw =
          writing_ == Writing::kUpgraded || pending.framing.http10 || !pending.framing.streamed;
      if (!write_body(body_, transport_, is_raw ? StreamFraming::kRaw : StreamFraming::kChunked)) return;
      if (std::exchange(writing_, Writing::kHead) == Writing::kUpgraded && connection_.has_next_codec()) {
        writing_ = Writing::kHandedOver;
        connection_.end_http();
      } else if (pending.framing.close_after || delivery == Delivery::kTruncate) {
        end_writing();
      }
      if (arriving_ == &exchange) arriving_ = nullptr;
      queue_.pop_front();
      exchange.detach();
      if (transport_.output().size() >= net::Transport::kFullOutput) transport_.flush();
    }
  }

  void write_head(Pending& pending) {
    const Response& response = pending.exchange->response();
    body_ = pending.exchange->begin_response();
    writing_ = response.status == 101 ? Writing::kUpgraded : Writing::kBody;
    ResponseFraming& framing = pending.framing;
    framing.streamed = pending.exchange->is_streamed() && response.body.empty();
    // Without chunks, only the end of the connection can end such a body.
    if (framing.streamed && (framing.http10 || writing_ == Writing::kUpgraded)) framing.close_after = true;
    write_response_head(transport_.output(), response, framing, connection_.loop().date());
  }

  void write_malformed(Pending& pending) {
    const Response& response = pending.exchange->response();
    if (response.delivery == Delivery::kBadChunk) {
      pending.exchange->begin_response();
      write_response_head(transport_.output(), response, {.streamed = true}, connection_.loop().date());
    }
    transport_.output().append(response.body.piece(0));
    end_writing();
  }

  void end_writing() {
    end_reading();
    writing_ = Writing::kOver;
  }

  ServerConnection& connection_;
  net::Transport& transport_;
  Http1Parser parser_;
  Ring<Pending> queue_;  ///< Oldest first.
  /// The newest in the queue, while its request arrives. Null once its response has been written.
  ServerExchange* arriving_ = nullptr;
  OutgoingBody body_;  ///< Of the oldest response.
  std::uint64_t requests_ = 0;
  std::uint64_t body_bytes_ = 0;
  std::uint64_t discarded_ = 0;  ///< Of the body of a request that was answered early.
  Reading reading_ = Reading::kOn;
  Writing writing_ = Writing::kHead;
  LastRequest last_request_ = LastRequest::kNo;
  Shutdown shutdown_ = Shutdown::kNone;
  bool has_unread_input_ = false;
};

}  // namespace

std::unique_ptr<ServerCodec> make_http1_server_codec(ServerConnection& connection) {
  return std::make_unique<Http1ServerCodec>(connection);
}

}  // namespace hello::http
