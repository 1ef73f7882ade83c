#include "engine/session.hpp"
#include "workloads/events/event_reader.hpp"
#include "workloads/journey/feed.hpp"
#include "workloads/journey/player.hpp"

namespace hello::load::journey {
namespace {

/// A stream of Server-Sent Events. The ledger has it as one request, whose time is what the user spent
/// waiting for it.
class EventFeed final : public Feed, private EventReader {
 public:
  explicit EventFeed(JourneyThread& thread) : Feed(thread), EventReader(std::nullopt) {}

 private:
  Operation& prepare(PreparedRequest& prepared) override {
    add_default_header("Accept", "text/event-stream");
    rendered_.expectation.headers.push_back({"Content-Type", "text/event-stream"});
    reset();
    last_message_ = kNever;
    received_ = 0;
    record_.reset();
    return prepare_on(Route::kSide, prepared);
  }

  void read_event(const EventParser::Event& event, Found& found) override {
    ++found.messages;
    keep({std::string(*event.data), std::string(event.type), std::optional<std::string>(event.id)});
  }

  void take_bytes(std::string_view piece, TimePoint now) override {
    received_ += piece.size();
    const Found found = EventReader::read(piece);
    if (found.is_broken) break_off_reading();
    if (found.messages == 0) return;
    Recorder& recorder = attempt.recorder();
    if (!figures_) figures_.emplace(recorder.figures());
    figures_->note_messages(recorder, attempt.record(), found.messages, std::exchange(last_message_, now),
                            now);
  }

  void break_off_reading() {
    if (std::optional<CheckFailure> found = fault(/*has_ended=*/false)) Feed::break_off(std::move(*found));
  }

  std::optional<CheckFailure> check_end() override { return fault(/*has_ended=*/true); }

  void push_answer(lua_State* lua, const ResponseCheck& /*response*/) override {
    *static_cast<Handle*>(lua_newuserdata(lua, sizeof(Handle))) = {serial};
    luaL_setmetatable(lua, kEventsType);
  }

  void end_opening() override {
    record_ = attempt.record();
    waited_ = opened_at_ - record_->due;
    note_end(/*is_valid=*/true, opened_at_);
    push_answer(player_->coroutine(), check_);
    player_->go_on_later(1, waited_);
    attempt.end_wait(UserAgent::Outcome::kValid, opened_at_);
  }

  bool push_at_once(lua_State* lua) override {
    if (inbox_.empty()) {
      if (fault_ || !has_ended_) return false;
      lua_pushnil(lua);
      return true;
    }
    const Message event = take_message();
    note_for_transcript("< data: " + event.data);
    lua_createtable(lua, 0, 3);
    lua::set_member(lua, "data", event.data);
    lua::set_member(lua, "type", event.type.empty() ? "message" : std::string_view(event.type));
    if (event.id) lua::set_member(lua, "id", *event.id);
    luaL_setmetatable(lua, "hello.event");
    return true;
  }

  bool end_wait_with_message(TimePoint now) override {
    const Duration time = now - wait().record().due;
    waited_ += time;
    push_at_once(player_->coroutine());
    player_->go_on_later(1, time);
    wait().end_wait(UserAgent::Outcome::kValid, now);
    return true;
  }

  void end_wait_with_nothing(TimePoint now) override {
    if (!fault_) return static_cast<void>(end_wait_with_message(now));
    waited_ += now - wait().record().due;
    book(now);
    player_->give_up(now - wait().record().due);
    wait().end_wait(UserAgent::Outcome::kFailed, now);
  }

  void time_wait_out(TimePoint now) override {
    fault_ = {"timeout", {"an event within " + format_duration(session_->timeout()), "none"}};
    end_wait_with_nothing(now);
  }

  std::optional<CheckFailure> on_close(TimePoint now) override {
    if (!fault_) fault_ = fault(/*has_ended=*/false);
    book(now);
    return std::nullopt;
  }

  void book(TimePoint now) {
    if (!record_) return;
    RequestRecord record = *std::exchange(record_, {});
    Recorder& recorder = attempt.recorder();
    if (fault_ && fault_->cause == "unfinished") return recorder.unfinished(record, now);
    const Duration elsewhere = now - waited_ - record.due;
    for (TimePoint* moment : {&record.due, &record.sent, &record.first_byte}) *moment += elsewhere;
    if (!fault_) return recorder.valid(record, {rendered_.request.body.size(), received_}, now);
    note_for_transcript("The stream failed: " + std::string(fault_->cause));
    fault_->cause == "timeout" ? recorder.timed_out(record, {}, explain(fault_->mismatch), now)
                               : recorder.failed(record, fault_->cause, explain(fault_->mismatch), now);
  }

  std::optional<StreamFigures> figures_;
  std::optional<RequestRecord> record_;  ///< From when it has opened until it is in the ledger.
  Duration waited_{};
  TimePoint last_message_ = kNever;
  std::uint64_t received_ = 0;
};

}  // namespace

std::unique_ptr<Errand> make_event_feed(JourneyThread& thread) {
  return std::make_unique<EventFeed>(thread);
}

}  // namespace hello::load::journey
