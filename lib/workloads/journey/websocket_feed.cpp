#include <fmt/format.h>
#include <bit>

#include "base/text.hpp"
#include "engine/session.hpp"
#include "http/body_stream.hpp"
#include "workloads/journey/feed.hpp"
#include "workloads/journey/player.hpp"
#include "ws/handshake.hpp"
#include "ws/reader.hpp"

namespace hello::load::journey {
namespace {

namespace ws = http::ws;

constexpr std::size_t kLargestMessage = 16 * kMiB;

/// A WebSocket. Its handshake is a step, and so is each message that the user waits for.
class WebSocketFeed final : public Feed {
 public:
  using Feed::Feed;

 private:
  Operation& prepare(PreparedRequest& prepared) override {
    net::EventLoop& loop = player_->session().loop();
    http::ClientRequest& request = rendered_.request;
    require(!request.headers.find("Sec-WebSocket-Key") && !request.headers.find("Sec-WebSocket-Extensions"),
            "leave out Sec-WebSocket-Key, which is made anew, and Sec-WebSocket-Extensions, since none is "
            "supported");
    key_ = ws::random_key();
    request.headers.add("Sec-WebSocket-Key", key_);
    add_default_header("Upgrade", "websocket");
    add_default_header("Connection", "Upgrade");
    add_default_header("Sec-WebSocket-Version", "13");
    request.upgrade = true;
    request.stream = &output_.emplace(loop, [] {});
    reader_.emplace(ws::Reader::Sender::kServer, loop.buffers(), kLargestMessage);
    masks_ = Random(std::hash<std::string>()(key_));
    unread_.clear();
    sent_ = 0;
    has_closed_well_ = has_told_fault_ = false;
    prepared.follows_redirects = false;
    return prepare_on(Route::kWebSocket, prepared);
  }

  std::optional<CheckFailure> check_head() override {
    const std::string fault = ws::fault_in_answer(check_.kept_headers(), rendered_.request.headers, key_);
    if (fault.empty()) return std::nullopt;
    return CheckFailure{"malformed", {"a WebSocket handshake", "an answer that " + fault}};
  }

  void push_answer(lua_State* lua, const ResponseCheck& /*response*/) override {
    *static_cast<Handle*>(lua_newuserdata(lua, sizeof(Handle))) = {serial};
    luaL_setmetatable(lua, kWebSocketType);
  }

  void end_opening() override {
    const std::optional<CheckFailure> failure = check(check_);
    failure ? fail(*failure, opened_at_) : succeed({}, opened_at_);
  }

  void write(const ws::Message& message) {
    net::Buffer frame(session_->loop().buffers());
    ws::write_frame(frame, message, std::bit_cast<ws::Mask>(static_cast<std::uint32_t>(masks_.next())));
    output_->write(frame.view());
    own_connection().report_progress_soon();
  }

  void send(std::string_view text) override {
    if (!fault_ && output_->pending().size() > kLargestMessage)
      fault_ = {"timeout", {"a server that reads the messages", "16 MiB that it has not taken"}};
    if (fault_) {
      has_told_fault_ = true;
      throw Rejection{*fault_};
    }
    note_for_transcript("> " + std::string(text));
    sent_ += text.size();
    write({is_utf8(text) ? ws::Opcode::kText : ws::Opcode::kBinary, text});
  }

  void take_bytes(std::string_view piece, TimePoint now) override {
    std::string_view input = unread_.empty() ? piece : unread_.append(piece);
    while (const std::optional<ws::Message> message = fault_ ? std::nullopt : reader_->read(input))
      take(*message, now);
    if (reader_->error())
      break_off({"malformed", {"a well-formed message", std::string(reader_->error()->reason)}});
    unread_ = std::string(input);
  }

  void take(const ws::Message& message, TimePoint now) {
    if (message.opcode <= ws::Opcode::kBinary) {
      Recorder& recorder = attempt.recorder();
      if (!messages_) messages_ = declare_messages(recorder.figures());
      recorder.count(*messages_, 1, now);
      keep({.data = std::string(message.payload), .arrived = now});
    } else if (message.opcode == ws::Opcode::kPing) {
      if (!output_->is_full()) write({ws::Opcode::kPong, message.payload});
    } else if (message.opcode == ws::Opcode::kClose) {
      const ws::Close why = ws::Close::from_payload(message.payload);
      has_closed_well_ = !why.is_failure();
      write({ws::Opcode::kClose, ws::Close{why.code}.payload()});
      break_off({"closed", {"an open WebSocket", "one that the server closed with " + why.text()}});
    }
  }

  std::optional<CheckFailure> check_end() override {
    return CheckFailure{"closed", {"an open WebSocket", "one that the server closed without a Close frame"}};
  }

  bool end_wait_with_message(TimePoint /*now*/) override {
    const Message message = take_message();
    if (!player_->wants(message.data)) return false;
    Attempt& receiving = wait();
    const TimePoint asked = receiving.record().due;
    // A message that came earlier keeps its time, but ends no sooner than it was asked for.
    const TimePoint end = std::max(asked, message.arrived);
    const TimePoint due = end - (message.arrived - message.caused);
    const Recorder& recorder = receiving.recorder();
    receiving.count_from(recorder.is_due_in_window(asked) && !recorder.is_due_in_window(due) ? asked : due);
    receiving.answered(end, 0);
    note_for_transcript(
        fmt::format("< {} ({}, after {})", message.data, wait_name(), format_duration(end - due)));
    const Recorder::Success success{std::exchange(sent_, 0), message.data.size()};
    lua::push(player_->coroutine(), message.data);
    const std::optional<CheckFailure> failure = player_->go_on(1, end - asked);
    failure ? receiving.fail(failure->cause, explain(failure->mismatch), end)
            : receiving.succeed(success, end);
    return true;
  }

  void end_wait_with_nothing(TimePoint now) override {
    has_told_fault_ = true;
    const CheckFailure failure = *fault_;
    note_for_transcript(fmt::format("{} failed: {}", wait_name(), failure.mismatch.got));
    player_->give_up(now - wait().record().due);
    wait().fail(failure.cause, explain(failure.mismatch), now);
  }

  void time_wait_out(TimePoint now) override {
    note_for_transcript(wait_name() + " failed: no message came that it waits for");
    player_->give_up(now - wait().record().due);
    wait().time_out(
        explain({"a message within " + format_duration(session_->timeout()), "none that was waited for"}),
        now);
  }

  std::optional<CheckFailure> on_close(TimePoint /*now*/) override {
    if (!fault_ && !own_connection().is_closed()) write({ws::Opcode::kClose, ws::Close().payload()});
    return has_told_fault_ || has_closed_well_ ? std::nullopt : fault_;
  }

  std::string key_;
  std::optional<http::BodyStream> output_;
  std::optional<ws::Reader> reader_;
  std::optional<stats::FigureIndex> messages_;
  Random masks_{0};
  std::string unread_;
  std::uint64_t sent_ = 0;  ///< Bytes of payload since the last message that was waited for.
  bool has_closed_well_ = false;
  bool has_told_fault_ = false;
};

}  // namespace

std::unique_ptr<Errand> make_websocket_feed(JourneyThread& thread) {
  return std::make_unique<WebSocketFeed>(thread);
}

}  // namespace hello::load::journey
