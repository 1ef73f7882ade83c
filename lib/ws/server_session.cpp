#include "ws/server_session.hpp"

#include <fmt/format.h>
#include <glog/logging.h>

#include "http/server/server_loop.hpp"
#include "ws/handshake.hpp"
#include "ws/reader.hpp"

namespace hello::http::ws {
namespace {

using Phase = Activity::Phase;

/// A connection may hold this much even when the memory budget is spent, so small messages are still served.
constexpr std::size_t kAlwaysAllowed = 16 * kKiB;

constexpr Close kShuttingDown{CloseCode::kGoingAway, "the server is shutting down"};
constexpr Close kOutOfMemory{CloseCode::kTryAgainLater,
                             "the server holds all that --max_buffered_size allows"};

/// Takes the place of HTTP/1.1's codec after the 101, so that an idle WebSocket keeps nothing of its request.
class ServerWebSocketCodec final : public ServerCodec, private ServerSession {
 public:
  ServerWebSocketCodec(ServerConnection& connection, const MessageHandlerFactory& make_handler)
      : connection_(connection),
        transport_(connection.transport()),
        reader_(Reader::Sender::kClient, transport_.loop().buffers(), settings().max_body_size),
        unsent_(transport_.loop().buffers()),
        memory_(connection.loop().memory()),
        handler_(make_handler(*this)) {}

  std::size_t receive(std::string_view bytes) override {
    std::string_view input = bytes;
    while (state_ == State::kOpen && !input.empty()) {
      if (!may_read()) {
        transport_.pause_reading();
        paused_ = true;
        break;
      }
      const std::optional<Message> message = reader_.read(input);
      if (!message) break;
      dispatch(*message);
      if (transport_.output().size() >= net::Transport::kFullOutput) transport_.flush();
    }
    if (reader_.error() && state_ == State::kOpen) refuse(*reader_.error());
    has_partial_frame_ = !input.empty() && !paused_;
    // The Close then leaves with the last answers, so a peer that waits for those sends nothing in vain.
    if (shutting_down_ && !is_mid_message() && input.empty()) close_when_answered(kShuttingDown);
    if (state_ != State::kOpen || !reader_.in_message()) reader_.release();
    if (!claim_memory()) close(kOutOfMemory);
    transport_.expect_bytes(reader_.frame_bytes_left());
    return state_ == State::kOpen ? bytes.size() - input.size() : bytes.size();
  }

  void on_input_end() override { close_when_answered({CloseCode::kNone}); }
  void on_response_ready(ServerExchange&) override {}

  void transmit() override {
    if (state_ != State::kOpen || !unsent_.empty()) [[unlikely]] {
      if (!transmit_rest()) return;
    }
    transport_.flush_soon();
    if (paused_ && may_read()) {
      paused_ = false;
      transport_.resume_reading();
    }
  }

  Activity activity() const override {
    if (state_ == State::kOpen && !paused_ && is_mid_message())
      return {Phase::kBody, messages_, transport_.bytes_received()};
    // Any frame, such as a ping, starts the idle time anew.
    return {held_messages_ > 0 ? Phase::kWorking : Phase::kIdle, transport_.bytes_received()};
  }

  void on_timeout() override {
    close(activity().phase == Phase::kBody
              ? Close{CloseCode::kPolicyViolation, "the message arrived too slowly for --idle_timeout"}
              : Close{CloseCode::kGoingAway, "nothing arrived within --idle_timeout"});
  }

  void announce_shutdown() override { shutting_down_ = true; }

  void finish_shutdown() override {
    if (!is_mid_message()) close_when_answered(kShuttingDown);
  }

 private:
  enum class State : std::uint8_t {
    kOpen,
    kAnswering,  ///< No more is read, and `final_close_` follows once the handler holds no message.
    kClosing,    ///< Nothing more is sent, and the connection ends once the output has left.
    kResetting,
  };

  const ServerSettings& settings() const { return connection_.loop().settings(); }
  bool is_mid_message() const { return reader_.in_message() || has_partial_frame_; }
  bool may_send() const { return state_ <= State::kAnswering; }

  /// If not, frames go to `unsent_`, which unlike the transport's buffer counts against the memory budget.
  bool takes_output() const { return unsent_.empty() && !transport_.congested(); }

  bool may_read() {
    if (!takes_output()) return false;
    return held_messages_ == 0 ||
           (held_messages_ < kMaxPipelinedRequests && connection_.loop().memory().has(2 * kAlwaysAllowed));
  }

  void dispatch(const Message& message) {
    if (message.opcode <= Opcode::kBinary) [[likely]] {
      ++messages_;
      handler_->on_message(message);
    } else if (message.opcode == Opcode::kPing) {
      handler_->on_ping(message.payload);
    } else if (message.opcode == Opcode::kClose) {
      peer_closed_ = true;
      close_when_answered({Close::from_payload(message.payload).code});
    }
  }

  void refuse(const Close& error) {
    const std::string reason =
        error.code == CloseCode::kTooBig
            ? fmt::format("{} of {} (--max_body_size)", error.reason, format_size(settings().max_body_size))
            : std::string(error.reason);
    LOG_EVERY_T(WARNING, 10) << "Closing a WebSocket from " << connection_.peer().address << ": " << reason;
    close({error.code, reason});
  }

  /// The reason must be a string literal.
  void close_when_answered(const Close& why) {
    if (state_ != State::kOpen) return;
    state_ = State::kAnswering;
    final_close_ = why;
  }

  /// Sends what had to wait, and ends the connection when that is due. Returns whether it goes on.
  bool transmit_rest() {
    if (state_ == State::kResetting) {
      transport_.flush();
      connection_.abort();
      return false;
    }
    if (state_ == State::kAnswering && held_messages_ == 0) close(final_close_);
    while (!unsent_.empty() && !transport_.congested())
      unsent_.consume(transport_.write_some(unsent_.view()));
    if (unsent_.empty()) memory_.set(std::min(memory_.size(), held_bytes_ + arriving_size()));
    if (state_ != State::kClosing || !unsent_.empty()) return true;
    connection_.finish(/*linger=*/!peer_closed_);
    return false;
  }

  /// No part of a block beyond the largest message is ever touched.
  std::size_t arriving_size() const {
    return reader_.in_message() ? std::min<std::uint64_t>(reader_.memory_size(), settings().max_body_size)
                                : 0;
  }

  std::size_t memory_in_use() const { return arriving_size() + unsent_.size() + held_bytes_; }

  /// Brings the claim on the budget up to date. Returns false if what is held does not fit.
  bool claim_memory() {
    const std::size_t size = memory_in_use();
    if (size == memory_.size() || memory_.try_set(size)) return true;
    memory_.set(size);
    return size <= kAlwaysAllowed;
  }

  void send(const Message& message) override {
    if (!may_send()) return;
    if (takes_output() && transport_.output().size() + message.payload.size() <= net::Transport::kFullOutput)
        [[likely]] {
      write_frame(transport_.output(), message);
      return connection_.transmit_soon();
    }
    send_frame(message, message.payload.size());
  }

  /// Sends the first `sent_size` bytes of the payload without a copy, as far as the peer takes them.
  void send_frame(const Message& message, std::size_t sent_size) {
    net::Buffer& output = takes_output() ? transport_.output() : unsent_;
    output.commit(put_frame_head(output.prepare(kLargestFrameHead), message.opcode, /*is_final=*/true,
                                 message.payload.size(), std::nullopt));
    std::string_view rest = message.payload.substr(0, sent_size);
    while (takes_output() && !rest.empty()) rest.remove_prefix(transport_.write_some(rest));
    unsent_.append(rest);
    // The message was in the budget while it arrived or was held, and nothing is read until it has left.
    memory_.set(memory_in_use());
    connection_.transmit_soon();
  }

  void close(const Close& why) override {
    if (!may_send()) return;
    send({Opcode::kClose, why.payload()});
    state_ = State::kClosing;
  }

  void send_truncated(const Message& message) override {
    if (!may_send()) return;
    send_frame(message, message.payload.size() / 2);
    state_ = State::kClosing;
  }

  void reset() override {
    if (!may_send()) return;
    state_ = State::kResetting;
    connection_.transmit_soon();
  }

  bool hold(std::size_t bytes) override {
    ++held_messages_;
    held_bytes_ += bytes;
    if (claim_memory() && may_send()) return true;
    release(bytes);
    close(kOutOfMemory);
    return false;
  }

  void release(std::size_t bytes) override {
    --held_messages_;
    held_bytes_ -= bytes;
    memory_.set(memory_in_use());
    connection_.transmit_soon();
  }

  ServerConnection& connection_;
  net::Transport& transport_;
  Reader reader_;
  net::Buffer unsent_;  ///< Frames that the transport had no room for.
  MemoryBudget::Claim memory_;
  std::uint64_t messages_ = 0;
  std::size_t held_messages_ = 0;
  std::size_t held_bytes_ = 0;
  Close final_close_;
  State state_ = State::kOpen;
  bool paused_ = false;
  /// The transport keeps the start of a frame's head or of a control frame.
  bool has_partial_frame_ = false;
  bool peer_closed_ = false;  ///< Its Close has come.
  bool shutting_down_ = false;
  std::unique_ptr<MessageHandler> handler_;
};

}  // namespace

void accept(Exchange& exchange, const MessageHandlerFactory& make_handler) {
  ServerConnection* connection = static_cast<ServerExchange&>(exchange).connection();
  if (answer_handshake(exchange.request(), exchange.response()) && connection != nullptr)
    connection->set_next_codec(std::make_unique<ServerWebSocketCodec>(*connection, make_handler));
  exchange.respond();
}

}  // namespace hello::http::ws
