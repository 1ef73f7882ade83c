#include "engine/user_agent.hpp"

#include <utility>

#include "cli/secrets.hpp"
#include "engine/browser/browser.hpp"
#include "engine/browser/transcript.hpp"
#include "engine/connection.hpp"
#include "engine/users/user_log.hpp"

namespace hello::load {
namespace {

Transcript* transcript_of(const ThreadContext& thread) {
  return thread.browsers != nullptr ? thread.browsers->transcript : nullptr;
}

}  // namespace

UserAgent::UserAgent(Connection& connection, std::unique_ptr<User> user) : connection_(connection) {
  act_for(std::move(user));
}

UserAgent::~UserAgent() = default;

void UserAgent::act_for(std::unique_ptr<User> user) {
  user_ = std::move(user);
  BrowserContext* browsers = connection_.thread().browsers;
  browser_ = user_ && browsers != nullptr ? std::make_unique<Browser>(*browsers, connection_, *this, *user_)
                                          : nullptr;
  prepared_ = {};
  is_stuck_in_setup_ = false;
  round_time_ = {};
}

void UserAgent::send_by_browser(TimePoint now) {
  browser_->send(prepared_, now);
}

void UserAgent::cancel_by_browser() {
  browser_->cancel();
}

void UserAgent::stop() {
  cancel_pause();
  if (browser_) browser_->forget_request();
}

std::uint32_t UserAgent::times_resent() const {
  return browser_ ? browser_->resends() : resends();
}

void UserAgent::take_next_action(TimePoint now) {
  const Action action = user_->next();
  if (const auto* send = std::get_if<Send>(&action)) [[likely]] {
    ready_since_ = now;
    continues_round_ = send->continues_round;
    if (send->batch != Send::Batch::kNone) [[unlikely]]
      return connection_.on_batch_member_ready(*this, send->batch == Send::Batch::kLastMember, now);
    connection_.on_user_ready(*this);
  } else if (const auto* wait = std::get_if<Wait>(&action)) {
    pause(*wait, now);
  } else if (const std::string_view reason = std::get<Done>(action).reason; !reason.empty()) {
    connection_.thread().out_of_data = reason;
  }
}

void UserAgent::pause(Wait wait, TimePoint now) {
  if (!wait.is_thinking) round_time_ += wait.time;
  if (wait.is_thinking && transcript_of(connection_.thread()) != nullptr) wait.time = {};
  net::EventLoop& loop = connection_.thread().loop;
  if (!pause_) pause_ = std::make_unique<net::Timer>(loop, [this] { connection_.on_pause_ended(*this); });
  pause_->start_at(std::max(now, loop.now()) + wait.time);
  std::exchange(check_, {});  // Frees the kept body, which assigning would not.
  connection_.on_pause_began();
}

const http::ClientRequest* UserAgent::begin_request(std::uint64_t number, TimePoint due, TimePoint now) {
  prepared_ = user_->prepare(number);
  if (prepared_.request == nullptr) [[unlikely]] {
    pause({}, now);
    return nullptr;
  }
  if (prepared_.restarts_clock) {
    const Duration own_time = connection_.thread().loop.now() - now;
    due += own_time;
    now += own_time;
  }
  record_ = {.due = due, .sent = now, .step = prepared_.step};
  connection_.thread().recorder.find_step(record_, prepared_.step_name);
  check_.begin(*prepared_.expectation);
  if (prepared_.reader != nullptr) begin_stream(now);
  connection_.on_request_began(*this);
  return prepared_.request;
}

void UserAgent::end_request(TimePoint now, bool is_valid) {
  connection_.on_request_ended(*this);
  if (connection_.thread().user_log == nullptr || end_step(now, is_valid)) take_next_action(now);
}

bool UserAgent::end_step(TimePoint now, bool is_valid) {
  ThreadContext& thread = connection_.thread();
  if (Transcript* transcript = transcript_of(thread))
    transcript->end_step(prepared_, now - record_.sent, is_valid, user_->account());
  round_time_ += now - record_.due;
  const Ended ended = user_->ended(is_valid);
  if (ended == Ended::kNothing) return stay != Stay::kThisRequest;
  const Duration time = std::exchange(round_time_, {});
  // One that came for a single round does not try its setup again: the next to arrive does.
  const bool is_over = stay == Stay::kOneRound && ended != Ended::kSetup;
  is_stuck_in_setup_ = ended == Ended::kFailedSetup && !is_over;
  const bool was_cut_short = prepared_.reader != nullptr && stream_->was_left_open;
  if (!was_cut_short && (is_over || ended == Ended::kRound || ended == Ended::kFailedRound))
    thread.user_log->round_ended(ended == Ended::kRound, time, now);
  return !is_over && stay != Stay::kThisRequest;
}

void UserAgent::on_complete(const http::Completion& completion) {
  ThreadContext& thread = connection_.thread();
  const TimePoint end = completion.time;
  record_.resends = times_resent();
  const bool is_cut_short = completion.body_sent < prepared_.request->body.size();
  // The client has waited a while for the upload to move again. That is not the next request's latency.
  if (is_cut_short) connection_.forget_wait(thread.loop.now());
  if (prepared_.reader != nullptr) return complete_stream(completion);
  if (end - record_.sent > thread.timeout()) return time_out(end);
  if (const std::string_view cause = check_.verdict(); !cause.empty()) {
    user_->on_unexpected(check_);
    const auto explain = [this] { return check_.explain(); };
    if (!user_->retries(record_.sent, end)) return fail(cause, explain, end);
  } else if (const std::optional<CheckFailure> failure = user_->check(check_)) {
    const auto explain = [&] { return failure->mismatch; };
    if (!user_->retries(record_.sent, end)) return fail(failure->cause, explain, end, failure->place);
  }
  thread.recorder.valid(record_, completion.body_sent, check_.body_size(), end);
  if (is_cut_short) thread.recorder.upload_cut_short(record_);
  end_request(end, true);
}

void UserAgent::on_failure(const http::Failure& failure) {
  ThreadContext& thread = connection_.thread();
  record_.resends = times_resent();
  if (failure.cause == "timeout") return time_out(thread.loop.now());
  if (failure.may_be_close_race) thread.recorder.close_race(record_);
  const auto explain = [&] { return Mismatch{"a complete response", failure.detail}; };
  fail(failure.cause, explain, thread.loop.now());
}

void UserAgent::leave_unfinished(TimePoint now) {
  if (prepared_.reader != nullptr) return record_open_stream(now);
  record_.resends = times_resent();
  connection_.thread().recorder.unfinished(record_, now);
}

void UserAgent::fail_unconnected(const http::Failure& failure, TimePoint now) {
  const auto explain = [&] { return Mismatch{"a connection", failure.detail}; };
  fail(failure.cause, explain, now);
}

void UserAgent::fail(std::string_view cause, const std::function<Mismatch()>& explain, TimePoint end,
                     std::string_view place) {
  const auto explain_safely = [&] {
    Recorder::Explanation explanation = without_secrets(explain());
    if (!place.empty()) explanation.expected.append(" at ").append(place);
    return explanation;
  };
  connection_.thread().recorder.failed(record_, cause, explain_safely, end);
  if (Transcript* transcript = transcript_of(connection_.thread())) {
    const Recorder::Explanation explanation = explain_safely();
    transcript->on_failure(cause, {explanation.expected, explanation.got});
  }
  end_request(end, false);
}

void UserAgent::time_out(TimePoint now) {
  ThreadContext& thread = connection_.thread();
  record_.resends = times_resent();
  if (prepared_.reader != nullptr) return time_out_stream(now);
  const auto explain = [&] {
    return without_secrets({"a complete response within " + format_duration(thread.timeout()),
                            record_.status == 0
                                ? "nothing"
                                : "a header and " + format_size(check_.body_size()) + " of body by then"});
  };
  thread.recorder.timed_out(record_, thread.timeout(), explain, now);
  end_request(now, false);
}

Recorder::Explanation UserAgent::without_secrets(Mismatch mismatch) const {
  const ThreadContext& thread = connection_.thread();
  http::Url url = browser_ ? thread.browsers->origins[prepared_.origin] : thread.client.target().settings.url;
  url.target = prepared_.request->target;
  for (const auto& secrets : {thread.secrets, user_->secrets(),
                              browser_ ? browser_->cookie_values() : std::vector<std::string>()}) {
    for (std::string* text : {&mismatch.expected, &mismatch.got, &url.target}) strike_out(*text, secrets);
  }
  return {hello::without_secrets(mismatch.expected), hello::without_secrets(mismatch.got),
          hello::without_secrets(url.text())};
}

}  // namespace hello::load
