#include "workloads/journey/feed.hpp"

#include "engine/session.hpp"
#include "workloads/http/transcript.hpp"
#include "workloads/journey/player.hpp"

namespace hello::load::journey {
namespace {

/// The lanes below are those of requests that are sent at once.
constexpr std::size_t kFirstFeedLane = Player::kLanes;

/// Past this, the oldest messages that the user has not asked for are dropped.
constexpr std::size_t kLargestInbox = 4 * kMiB;

constexpr Duration kGraceAfterWindow = std::chrono::seconds(1);

std::size_t memory_of(const Feed::Message& message) {
  return sizeof message + message.data.size();
}

}  // namespace

Operation& Feed::prepare_on(Route route, PreparedRequest& prepared) {
  slot = player_->adopt(*this);
  session_ = nullptr;
  fault_.reset();
  opened_at_ = kNever;
  has_ended_ = has_wrong_head_ = false;
  rendered_.expectation.keep_body = 0;
  prepared.first_channel = thread_.journey.first_channel(route, kFirstFeedLane + slot);
  prepared.outlasts_attempt = true;
  Request::prepare(prepared);
  return *this;
}

void Feed::start(TimePoint now) {
  session_ = &attempt.session();
  Request::start(now);
}

void Feed::review_soon() {
  if (!review_) review_.emplace(player_->session().loop(), [this] { review(); });
  review_->start_soon();
}

void Feed::on_head_end() {
  if (opened_at_ != kNever) return;
  opened_at_ = session_->loop().now();
  channel_ = prepared_.first_channel + order_->place.origin;
  has_wrong_head_ = !check_.verdict().empty();
  if (!has_wrong_head_) fault_ = check_head();
  has_wrong_head_ = has_wrong_head_ || fault_;
  review_soon();
}

void Feed::on_body(std::string_view piece) {
  if (has_wrong_head_) return Request::on_body(piece);
  if (!fault_) take_bytes(piece, std::max({own_connection().arrival(), player_->last_send, opened_at_}));
  if (wait().is_open()) review_soon();
}

void Feed::on_complete(const http::Completion& /*completion*/) {
  on_head_end();
  has_ended_ = true;
  if (!fault_ && !has_wrong_head_) fault_ = check_end();
  review_soon();
}

void Feed::on_failure(const http::Failure& failure) {
  has_ended_ = true;
  if (opened_at_ == kNever) return Request::on_failure(failure);
  // The causes of a connection's failures are not literals, and the user may hear of this one much later.
  break_off({failure.cause == "malformed" ? "malformed" : "closed", {"more messages", failure.detail}});
}

void Feed::break_off(CheckFailure failure) {
  if (!fault_) fault_ = std::move(failure);
  review_soon();
}

void Feed::keep(Message message) {
  message.caused = player_->last_send;
  inbox_size_ += memory_of(inbox_.emplace_back(std::move(message)));
  while (inbox_size_ > kLargestInbox && inbox_.size() > 1) take_message();
}

Feed::Message Feed::take_message() {
  Message message = std::move(inbox_.front());
  inbox_.pop_front();
  inbox_size_ -= memory_of(message);
  return message;
}

Recorder::Explain Feed::explain(const Mismatch& mismatch) const {
  return [this, mismatch] { return explanation_of(mismatch); };
}

void Feed::note_for_transcript(std::string text) const {
  if (Transcript* transcript = thread_.journey.basis.transcript) transcript->add_note(std::move(text));
}

void Feed::review() {
  Session& session = player_->session();
  if (attempt.is_open() && has_wrong_head_) {
    const std::string_view cause = check_.verdict();
    fail(cause.empty() ? CheckFailure(*fault_) : CheckFailure{cause, check_.explain()}, opened_at_);
  } else if (attempt.is_open()) {
    end_opening();
  } else if (wait().is_open()) {
    review_wait(session.loop().now());
  }
  session.look_again_soon();
}

void Feed::review_wait(TimePoint now) {
  const Duration age = now - wait().record().due;
  while (!inbox_.empty()) {
    if (!end_wait_with_message(now)) continue;
    thread_.longest_listen = std::max(thread_.longest_listen, age);
    return;
  }
  if (fault_ || has_ended_) return end_wait_with_nothing(now);
  if (now >= listening_.gives_up_at) return wait().end_wait(UserAgent::Outcome::kCutOff, now);
  if (listening_.gives_up_at != kNever) review_->start_at(listening_.gives_up_at);
}

Operation& Feed::listen(std::string name) {
  listening_.step_name = listening_.name = std::move(name);
  return listening_;
}

void Feed::Listening::start(TimePoint /*now*/) {
  gives_up_at = kNever;
  feed_.review_soon();
}

void Feed::Listening::time_out(TimePoint now) {
  attempt.session().look_again_soon();
  feed_.time_wait_out(now);
}

/// The message may have been another user's to cause, and that user has stopped. So a wait that is not yet
/// unusually long is given up, and leaves its round unfinished.
void Feed::Listening::wind_down() {
  const TimePoint now = attempt.session().loop().now();
  if (now - attempt.record().due >= 2 * feed_.thread_.longest_listen) return;
  gives_up_at = now + kGraceAfterWindow;
  feed_.review_soon();
}

/// A wait that is no step is part of its stream, which goes into the ledger when it is closed.
void Feed::Listening::cut_off(TimePoint now) {
  if (!name.empty()) return;
  feed_.fault_ = feed_.fault_.value_or(CheckFailure{"unfinished", {}});
  attempt.end_wait(UserAgent::Outcome::kCutOff, now);
}

std::optional<CheckFailure> Feed::close(TimePoint now) {
  std::optional<CheckFailure> unheard =
      opened_at_ == kNever || has_wrong_head_ ? std::nullopt : on_close(now);
  if (opened_at_ != kNever && !has_ended_) own_connection().hang_up();
  has_ended_ = true;
  forget_call();
  if (review_) review_->cancel();
  inbox_.clear();
  inbox_size_ = 0;
  return unheard;
}

}  // namespace hello::load::journey
