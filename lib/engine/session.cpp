#include "engine/session.hpp"

#include <algorithm>
#include <map>

namespace hello::load {

/// A session's connections besides the first, each made when it is first needed.
class Session::OtherChannels final : public http::ClientConnection::Observer {
 public:
  explicit OtherChannels(Session& owner) : owner_(owner) {}

  std::map<std::size_t, http::ClientConnection*> by_index;

 private:
  void on_progress(TimePoint now) override { owner_.on_progress(now); }
  /// Only the requests that waited for it have failed. The target may be well.
  void on_open_failed(const http::Failure&, TimePoint now) override { owner_.on_progress(now); }
  void on_fault(const http::Failure& failure) override { owner_.on_fault(failure); }

  Session& owner_;
};

Session::Session(ThreadContext& thread, Vacant)
    : thread_(thread),
      http_(thread.client().add_idle_connection(*this)),
      has_room_since_(TimePoint()),
      activity_(nullptr),
      is_vacant_(true) {}

Session::~Session() = default;

Session::Session(ThreadContext& thread, std::vector<std::unique_ptr<User>> users)
    : thread_(thread),
      http_(thread.client().add_connection(*this)),
      has_tried_to_open_(true),
      is_vacant_(users.empty()) {
  if (is_vacant_) activity_ = nullptr;
  for (std::unique_ptr<User>& user : users)
    agents_.push_back(std::make_unique<UserAgent>(*this, std::move(user)));
}

void Session::wake_users() {
  if (is_vacant_) return;
  for (const auto& agent : agents_) agent->take_next_action(TimePoint());
}

http::ClientConnection& Session::other_channel(std::size_t index) {
  if (!other_channels_) other_channels_ = std::make_unique<OtherChannels>(*this);
  http::ClientConnection*& other = other_channels_->by_index[index];
  if (other == nullptr)
    other = &thread_.clients[index % thread_.clients.size()].add_idle_connection(*other_channels_);
  return *other;
}

const http::ClientConnection* Session::find_channel(std::size_t index) const {
  if (index == 0) return &http_;
  return other_channels_ && other_channels_->by_index.contains(index) ? other_channels_->by_index.at(index)
                                                                      : nullptr;
}

Duration Session::note_lateness(TimePoint due, TimePoint now) {
  const Span lapse{std::min(std::max(due, has_room_since_), now), now};
  // After a pause, more may be due than there are connections. They too had room during that pause.
  const Duration earlier = last_lapse_.overlap({due, lapse.start});
  if (lapse.end - lapse.start > std::max(kLongLapse, earlier)) last_lapse_ = lapse;
  return lapse.end - lapse.start + earlier;
}

void Session::admit(std::unique_ptr<User> user, UserAgent::Stay stay, TimePoint due, TimePoint now) {
  if (agents_.empty()) agents_.push_back(std::make_unique<UserAgent>(*this, nullptr));
  UserAgent& agent = *agents_.front();
  agent.act_for(std::move(user));
  agent.stay = stay;
  is_vacant_ = false;
  last_start_ = {};
  account(now);
  agent.take_next_action(due);
  on_progress(now);
}

void Session::dismiss(TimePoint now) {
  if (is_vacant_) return;
  agents_.front()->stay = UserAgent::Stay::kThisTurn;
  if (in_flight_ > 0) return agents_.front()->wind_down();
  agents_.front()->leave(now);
  ready_.clear();
  pausing_ = 0;
  on_progress(now);
}

void Session::vacate(TimePoint now) {
  is_vacant_ = true;
  unserved_since_ = kNever;
  has_room_since_ = now;
  unlink();
  account(now);
  agents_.front()->leave(now);
  agents_.front()->act_for(nullptr);
  if (is_closed()) return;
  http_.start_afresh();
  if (!other_channels_) return;
  for (const auto& [index, other] : other_channels_->by_index) other->start_afresh();
}

void Session::fail_unconnected(std::uint64_t number, TimePoint due, const http::Failure& failure,
                               TimePoint now) {
  last_start_ = now;
  take_ready_user().start(number, due, now, &failure);
}

void Session::on_batch_member_ready(UserAgent& agent, bool is_last, TimePoint now) {
  batch_.push_back(&agent);
  if (!is_last) return;
  ready_.insert(ready_.end(), batch_.begin(), batch_.end());
  batch_.clear();
  forget_wait(now);
}

void Session::close(TimePoint now) {
  if (activity_ == &stats::ConnectionTime::opening)
    unserved_since_ = std::min(unserved_since_, std::max(activity_since_, last_heard_));
  http_.close();
  if (other_channels_) {
    for (const auto& [index, other] : other_channels_->by_index) other->close();
  }
  unlink();
  for (const auto& agent : agents_) agent->leave(now);
  pausing_ = 0;
  account(now);
}

void Session::settle_time(TimePoint now) {
  now = std::max(now, activity_since_);
  const Span span{std::exchange(activity_since_, now), now};
  if (activity_ != nullptr) thread_.recorder.spent(activity_, span);
}

void Session::on_pause_ended(UserAgent& agent) {
  const TimePoint now = thread_.loop.now();
  --pausing_;
  agent.take_next_action(now);
  on_progress(now);
}

void Session::on_progress(TimePoint now) {
  thread_.listener.on_progress(*this, now);
  account(now);
}

void Session::on_open_failed(const http::Failure& failure, TimePoint now) {
  has_tried_to_open_ = true;
  thread_.listener.on_open_failed(*this, failure, now);
  account(now);
}

void Session::on_fault(const http::Failure& failure) {
  thread_.recorder.channel_failed(failure.cause, failure.detail, thread_.loop.now());
}

}  // namespace hello::load
