#include "http/client/client_codec.hpp"

#include "http/client/target.hpp"
#include "ws/client_writer.hpp"
#include "ws/handshake.hpp"
#include "ws/reader.hpp"
#include "ws/reply_matcher.hpp"

namespace hello::http::ws {
namespace {

using namespace std::chrono_literals;

/// How often silent messages are reviewed, and how long the first pong and the server's Close are awaited.
constexpr Duration kLongestReviewPeriod = 500ms;

/// The payload of our pings, since a server may also send pongs unasked.
constexpr std::string_view kPingPayload = "hello";

/// Opens a WebSocket, sends each call as a message, and ends the call with the reply.
class ClientWebSocketCodec final : public ClientCodec {
 public:
  ClientWebSocketCodec(net::Transport& transport, Owner& owner, const ClientSettings& own,
                       const http::ClientSettings& settings)
      : ClientCodec(transport, owner),
        settings_(own),
        handshake_(std::make_unique<ClientHandshake>(settings_.handshake, transport.output())),
        reader_(Reader::Sender::kServer, transport.loop().buffers(), settings_.largest_reply),
        writer_(transport, settings_),
        matcher_(settings_, owner),
        timer_(transport.loop(), [this] { on_timer(); }),
        review_period_(std::min(kLongestReviewPeriod, settings.timeout / 4)),
        keep_alive_(settings.keep_alive) {}

  bool established() const override { return stage_ >= Stage::kOpen; }
  bool is_reusable() const override { return stage_ <= Stage::kOpen && !ending_; }
  bool can_send() const override { return stage_ == Stage::kOpen && !ending_; }

  void send(Call& call) override {
    writer_.add(call);
    ++unwritten_;
    ++in_flight_;
    if (!keep_alive_) stage_ = Stage::kLastMessageSent;
    if (!timer_.pending()) timer_.start_after(review_period_);
  }

  std::optional<Failure> give_up(Call& call) override {
    std::optional<Failure> failure = matcher_.give_up(call, transport_.loop().now());
    update_counts();
    return failure;
  }

  void cancel(Call& call) override {
    const Failure failure{"timeout", "it shared a WebSocket with a message that timed out"};
    send_close({CloseCode::kGoingAway});
    end_with(failure, failure, &call);
  }

  void say_goodbye() override { send_close({CloseCode::kNormal}); }

  std::size_t receive(std::string_view bytes, TimePoint now) override {
    std::string_view input = bytes;
    if (stage_ == Stage::kHandshake && !read_handshake(input)) return bytes.size() - input.size();
    while (!ending_) {
      if (!reader_.in_message()) first_byte_ = now;
      const std::optional<Message> message = reader_.read(input);
      if (!message) break;
      if (message->opcode <= Opcode::kBinary) [[likely]] {
        matcher_.on_message(*message, first_byte_, now);
      } else {
        on_control(*message);
      }
    }
    if (reader_.error() && !ending_) refuse(*reader_.error());
    // A message that has begun while none is awaited may be a second copy of the last echo.
    if (matcher_.awaits_reply() || !reader_.in_message()) matcher_.settle();
    update_counts();
    has_partial_frame_ = !input.empty();
    transport_.expect_bytes(reader_.in_message() ? UINT64_MAX : 0);
    return ending_ ? bytes.size() : bytes.size() - input.size();
  }

  void transmit() override {
    while (Call* call = writer_.write_message()) {
      count_write(*call);
      --unwritten_;
      matcher_.on_written(*call);
    }
    transport_.flush_soon();
  }

  void review_uploads(TimePoint, Duration) override {}

  void on_end(const net::TransportEnd& end) override {
    Failure failure = describe(end, {});
    if (!end.is_failure()) {
      failure.detail = stage_ == Stage::kHandshake
                           ? "the server closed the connection without answering the WebSocket handshake"
                           : "the server closed the connection without a Close frame";
    }
    const bool is_cut = !end.is_failure() && established() && (reader_.in_message() || has_partial_frame_);
    const Failure first = is_cut ? Failure{"truncated", "the connection closed inside a message"} : failure;
    blame_connection_if_idle(first);
    end_with(first, failure);
  }

 private:
  enum class Stage : std::uint8_t {
    kHandshake,
    kGreeting,  ///< A ping is on its way, and what comes before its pong is no reply.
    kOpen,
    kLastMessageSent,
    kClosing,  ///< Our Close has been sent.
  };

  /// Returns whether frames follow.
  bool read_handshake(std::string_view& input) {
    if (!handshake_->read(input)) {
      ending_ = handshake_->failure();
      return false;
    }
    handshake_.reset();
    stage_ = Stage::kOpen;
    if (settings_.pairing == ClientSettings::Pairing::kEcho) return true;
    // Taken for the first reply, a greeting would make every later reply count for the wrong message.
    stage_ = Stage::kGreeting;
    send_control({Opcode::kPing, kPingPayload});
    timer_.start_after(review_period_);
    return true;
  }

  void on_control(const Message& frame) {
    if (frame.opcode == Opcode::kPing) return send_control({Opcode::kPong, frame.payload});
    if (frame.opcode == Opcode::kClose) {
      const Close close = Close::from_payload(frame.payload);
      const Failure failure{"closed", "the server closed the WebSocket with " + close.text()};
      if (close.is_failure()) blame_connection_if_idle(failure);
      send_close({close.code});
      return end_with(failure, failure);
    }
    if (frame.payload != kPingPayload) return;
    matcher_.on_pong();
    if (stage_ == Stage::kGreeting) stage_ = Stage::kOpen;
  }

  void send_control(const Message& frame) {
    if (stage_ == Stage::kClosing) return;
    writer_.add_control(frame);
    owner_.on_change();
  }

  void send_close(const Close& why) {
    if (stage_ == Stage::kHandshake || close_sent_ || ending_) return;
    close_sent_ = true;
    writer_.write_close(why);
  }

  /// A socket that is lost between two messages would otherwise be opened again, and reach no figure.
  void blame_connection_if_idle(const Failure& failure) {
    const bool is_open = stage_ == Stage::kOpen && !ending_;
    if (is_open && !matcher_.awaits_reply() && !writer_.has_begun_message()) owner_.on_fault(failure);
  }

  void refuse(const Close& error) {
    Failure failure{"malformed", std::string(error.reason)};
    if (error.code == CloseCode::kTooBig) failure.detail += " of " + format_size(settings_.largest_reply);
    send_close(error);
    if (!matcher_.awaits_reply() && !matcher_.fail_answered(failure)) owner_.on_fault(failure);
    end_with(failure, {"closed", "the WebSocket was closed because " + failure.detail});
  }

  /// Call this after calls may have ended. Without keep-alive, the last one begins the closing handshake.
  void update_counts() {
    in_flight_ = unwritten_ + matcher_.size();
    responses_ = matcher_.replies();
    if (stage_ != Stage::kLastMessageSent || in_flight_ > 0) return;
    say_goodbye();
    stage_ = Stage::kClosing;
    timer_.start_after(review_period_);
  }

  void on_timer() {
    if (ending_) return;
    if (stage_ == Stage::kClosing) {
      ending_ = {"closed", "the server did not answer our Close"};
      return owner_.on_change();
    }
    const bool was_greeting = stage_ == Stage::kGreeting;
    if (was_greeting) stage_ = Stage::kOpen;
    const std::size_t before = in_flight_;
    matcher_.settle();
    if (matcher_.review(transport_.loop().now())) send_control({Opcode::kPing, kPingPayload});
    update_counts();
    if (in_flight_ > 0) timer_.start_after(review_period_);
    if (was_greeting || in_flight_ != before) owner_.on_change();
  }

  /// Ends every call but `cancelled`. The oldest that awaits a reply fails with `first`, the others with
  /// `rest`.
  void end_with(const Failure& first, const Failure& rest, const Call* cancelled = nullptr) {
    if (!ending_) ending_ = first;
    const bool oldest_is_unwritten = !matcher_.awaits_reply();
    const bool oldest_has_begun = writer_.has_begun_message();
    matcher_.fail_all(first, rest, cancelled, transport_.loop().now());
    const std::vector<Call*> unwritten = writer_.take_unwritten();
    for (Call* call : unwritten) {
      if (call == cancelled) continue;
      // The server may have closed because of this message, as when it is too large.
      if (call == unwritten.front() && oldest_has_begun) {
        call->on_failure(oldest_is_unwritten ? first : rest);
      } else {
        owner_.on_unprocessed(*call);
      }
    }
    unwritten_ = in_flight_ = 0;
    responses_ = matcher_.replies();
  }

  const ClientSettings& settings_;
  std::unique_ptr<ClientHandshake> handshake_;  ///< Freed once it is over.
  Reader reader_;
  ClientWriter writer_;
  ReplyMatcher matcher_;
  net::Timer timer_;
  Duration review_period_;
  TimePoint first_byte_;       ///< Of the message that is arriving.
  std::size_t unwritten_ = 0;  ///< Calls that `writer_` still has.
  Stage stage_ = Stage::kHandshake;
  bool has_partial_frame_ = false;
  bool close_sent_ = false;
  const bool keep_alive_;
};

}  // namespace

std::unique_ptr<ClientCodec> ClientSettings::make_codec(net::Transport& transport, ClientCodec::Owner& owner,
                                                        const http::ClientSettings& settings) const {
  return std::make_unique<ClientWebSocketCodec>(transport, owner, *this, settings);
}

}  // namespace hello::http::ws
