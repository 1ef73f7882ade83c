#include "workloads/http/request.hpp"

#include "base/units.hpp"
#include "cli/secrets.hpp"
#include "engine/session.hpp"
#include "workloads/http/browser.hpp"
#include "workloads/http/transcript.hpp"

namespace hello::load {
namespace {

constexpr std::size_t kLongestShownUrl = 500;

}  // namespace

Request::Request(const RequestBasis& basis, Sender& sender) : sender_(sender), basis_(basis) {
  if (basis.browser.any() || basis.origins.size() > 1 || basis.transcript != nullptr)
    browser_ = std::make_unique<Browser>(basis, static_cast<http::Call&>(*this), sender);
}

Request::~Request() = default;

void Request::start(TimePoint now) {
  was_sent_ = true;
  check_.begin(*prepared_.expectation);
  if (clues_) [[unlikely]] {
    clues_->id.clear();
    clues_->server_timing.clear();
  }
  if (basis_.sampled_share) [[unlikely]]
    begin_trace();
  if (browser_) [[unlikely]]
    return browser_->send(attempt.session(), prepared_, now);
  attempt.session().send(0, *this, *prepared_.request);
}

void Request::begin_trace() {
  if (!trace_) trace_ = std::make_unique<Trace>();
  (browser_ ? browser_->traceparent : traceparent) = trace_->begin(*prepared_.request, *basis_.sampled_share);
}

void Request::note_clue(std::string_view name, std::string_view value) {
  if (!clues_) clues_ = std::make_unique<ResponseClues>();
  clues_->on_field(name, value);
}

const http::ClientConnection* Request::describe(stats::RequestSample& sample, ShownUrls& shown) const {
  const std::string& target = prepared_.request->target;
  auto known = shown.by_target.find(target);
  if (known == shown.by_target.end() || known->second.origin != prepared_.origin) {
    if (shown.by_target.size() == ShownUrls::kMost) shown.by_target.clear();
    const ShownUrls::Shown url{prepared_.origin, printable(explanation_of({}).url, kLongestShownUrl)};
    known = shown.by_target.insert_or_assign(target, url).first;
  }
  sample.url = known->second.url;
  if (was_sent_ && trace_) {
    sample.id = trace_->id();
  } else if (was_sent_ && clues_ && !clues_->id.empty()) {
    sample.id = clues_->id;
    for (const auto& secrets : known_secrets()) strike_out(sample.id, secrets);
    sample.id = printable(sample.id);
  }
  return attempt.session().find_channel(browser_ && was_sent_ ? browser_->channel() : 0);
}

http::ClientConnection& Request::connection() const {
  return attempt.session().channel(browser_ ? browser_->channel() : 0);
}

void Request::cancel() {
  browser_ ? browser_->cancel() : connection().cancel(*this);
}

void Request::fail_to_connect(const http::Failure& failure, TimePoint now) {
  was_sent_ = false;
  fail(failure.cause, [&] { return Mismatch{"a connection", failure.detail}; }, now);
}

void Request::time_out(TimePoint now) {
  if (!browser_ && connection().fail_if_lost(*this)) return;
  cancel();
  end_as_late(now);
}

void Request::cut_off(TimePoint /*now*/) {
  note_resends();
  forget_call();
}

void Request::forget_call() {
  if (browser_) browser_->forget_request();
}

void Request::on_complete(const http::Completion& completion) {
  Session& session = attempt.session();
  const TimePoint sent = attempt.record().sent;
  const TimePoint end = completion.time;
  const bool is_cut_short = completion.body_sent < prepared_.request->body.size();
  // The client has waited a while for the upload to move again. That is not the next request's latency.
  if (is_cut_short) session.forget_wait(session.loop().now());
  if (end - sent > session.timeout()) return end_as_late(end);
  bool is_final = true;
  if (const std::string_view cause = check_.verdict(); !cause.empty()) {
    sender_.on_unexpected(check_);
    if (!sender_.retries(check_, sent, end)) return fail(cause, [this] { return check_.explain(); }, end);
    is_final = false;
  } else if (const std::optional<CheckFailure> failure = sender_.check(check_)) {
    if (!sender_.retries(check_, sent, end)) return fail(*failure, end);
    is_final = false;
  }
  if (is_cut_short) attempt.recorder().upload_cut_short(attempt.record());
  succeed({completion.body_sent, check_.body_size(), is_final}, end);
}

void Request::on_failure(const http::Failure& failure) {
  const TimePoint now = attempt.session().loop().now();
  if (failure.cause == "timeout") return end_as_late(now);
  if (failure.may_be_close_race) attempt.recorder().close_race(attempt.record());
  fail(failure.cause, [&] { return Mismatch{"a complete response", failure.detail}; }, now);
}

void Request::note_resends() {
  if (was_sent_) attempt.set_resends(browser_ ? browser_->resends() : resends());
}

void Request::note_end(bool is_valid, TimePoint now) {
  note_resends();
  if (clues_ && was_sent_ && attempt.recorder().reaches_window(attempt.record(), now)) [[unlikely]]
    clues_->record_timings(attempt.recorder(), is_valid);
  if (basis_.transcript != nullptr) [[unlikely]]
    basis_.transcript->end_step(prepared_, now - attempt.record().sent, is_valid, sender_.account());
}

void Request::succeed(const Recorder::Success& success, TimePoint end) {
  note_end(/*is_valid=*/true, end);
  attempt.succeed(success, end);
}

void Request::fail(const CheckFailure& failure, TimePoint end) {
  fail(failure.cause, [&] { return failure.mismatch; }, end, failure.place);
}

void Request::fail(std::string_view cause, const std::function<Mismatch()>& explain, TimePoint end,
                   std::string_view place) {
  const auto explain_safely = [&] {
    Recorder::Explanation explanation = explanation_of(explain());
    if (!place.empty()) explanation.expected.append(" at ").append(place);
    return explanation;
  };
  if (basis_.transcript != nullptr) {
    const Recorder::Explanation explanation = explain_safely();
    basis_.transcript->on_failure(cause, {explanation.expected, explanation.got});
  }
  note_end(/*is_valid=*/false, end);
  sender_.on_failed(cause, end);
  attempt.fail(cause, std::cref(explain_safely), end);
}

void Request::end_as_late(TimePoint now) {
  const auto explain = [&] {
    return Mismatch{"a complete response within " + format_duration(attempt.session().timeout()),
                    has_begun_response()
                        ? "a header and " + format_size(check_.body_size()) + " of body by then"
                        : "nothing"};
  };
  end_as_late(explain, now);
}

void Request::end_as_late(const std::function<Mismatch()>& explain, TimePoint now) {
  note_end(/*is_valid=*/false, now);
  sender_.on_failed("timeout", now);
  attempt.time_out([&] { return explanation_of(explain()); }, now);
}

std::array<std::vector<std::string>, 3> Request::known_secrets() const {
  return {basis_.secrets, sender_.secrets(),
          browser_ ? browser_->cookie_values() : std::vector<std::string>()};
}

Recorder::Explanation Request::explanation_of(Mismatch mismatch) const {
  http::Url url = basis_.origins[prepared_.origin];
  url.websocket = basis_.url.websocket;
  url.target = prepared_.request->target;
  for (const auto& secrets : known_secrets()) {
    for (std::string* text : {&mismatch.expected, &mismatch.got, &url.target}) strike_out(*text, secrets);
  }
  return {without_secrets(mismatch.expected), without_secrets(mismatch.got), without_secrets(url.text())};
}

}  // namespace hello::load
