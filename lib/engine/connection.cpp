#include "engine/connection.hpp"

#include <algorithm>
#include <map>

namespace hello::load {

/// A connection's sockets to other origins than the target, each made when it is first needed.
class Connection::OtherOrigins final : public http::ClientConnection::Observer {
 public:
  explicit OtherOrigins(Connection& owner) : owner_(owner) {}

  std::map<std::size_t, http::ClientConnection*> by_origin;

 private:
  void on_progress(TimePoint now) override { owner_.on_progress(now); }
  /// Only the requests that waited for it have failed. The target may be well.
  void on_open_failed(const http::Failure&, TimePoint now) override { owner_.on_progress(now); }

  Connection& owner_;
};

Connection::Connection(ThreadContext& thread, Vacant)
    : thread_(thread),
      http_(thread.client.add_idle_connection(*this)),
      activity_(nullptr),
      is_vacant_(true) {}

Connection::~Connection() = default;

Connection::Connection(ThreadContext& thread, std::vector<std::unique_ptr<User>> users)
    : thread_(thread), http_(thread.client.add_connection(*this)), is_vacant_(users.empty()) {
  if (is_vacant_) activity_ = nullptr;
  for (std::unique_ptr<User>& user : users)
    agents_.emplace_back(std::make_unique<UserAgent>(*this, std::move(user)))->take_next_action(TimePoint());
}

http::ClientConnection& Connection::http_for(std::size_t origin) {
  if (origin == 0) {
    ever_used_ = true;
    return http_;
  }
  if (!other_origins_) other_origins_ = std::make_unique<OtherOrigins>(*this);
  http::ClientConnection*& other = other_origins_->by_origin[origin];
  if (other == nullptr) other = &(*thread_.clients)[origin].add_idle_connection(*other_origins_);
  return *other;
}

void Connection::admit(std::unique_ptr<User> user, UserAgent::Stay stay, TimePoint due, TimePoint now) {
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

void Connection::dismiss(TimePoint now) {
  if (is_vacant_) return;
  agents_.front()->stay = UserAgent::Stay::kThisRequest;
  if (in_flight_ > 0) return agents_.front()->review_stream();
  agents_.front()->cancel_pause();
  ready_.clear();
  pausing_ = 0;
  on_progress(now);
}

void Connection::vacate(TimePoint now) {
  is_vacant_ = true;
  unlink();
  account(now);
  agents_.front()->act_for(nullptr);
  if (is_closed()) return;
  http_.start_afresh();
  if (!other_origins_) return;
  for (const auto& [origin, other] : other_origins_->by_origin) other->start_afresh();
}

std::size_t Connection::users_stuck_in_setup() const {
  return std::ranges::count_if(agents_, &UserAgent::is_stuck_in_setup);
}

void Connection::cancel(UserAgent& agent) {
  if (thread_.browsers == nullptr) return http_.cancel(agent);
  agent.cancel_by_browser();
  // Between two hops no socket has the request, so none would say that the connection has room again.
  if (!http_.is_closed()) http_.report_progress_soon();
}

void Connection::fail_unconnected(std::uint64_t number, TimePoint due, const http::Failure& failure,
                                  TimePoint now) {
  UserAgent& agent = take_ready_user();
  last_start_ = now;
  if (agent.begin_request(number, due, now) != nullptr) agent.fail_unconnected(failure, now);
}

void Connection::on_batch_member_ready(UserAgent& agent, bool is_last, TimePoint now) {
  batch_.push_back(&agent);
  if (!is_last) return;
  ready_.insert(ready_.end(), batch_.begin(), batch_.end());
  batch_.clear();
  forget_wait(now);
}

void Connection::time_out(UserAgent& agent, TimePoint now) {
  if (http_.fail_if_lost(agent)) return;
  cancel(agent);
  agent.time_out(now);
}

void Connection::close(TimePoint now) {
  http_.close();
  if (other_origins_) {
    for (const auto& [origin, other] : other_origins_->by_origin) other->close();
  }
  unlink();
  for (const auto& agent : agents_) agent->stop();
  in_flight_ = pausing_ = 0;
  account(now);
}

void Connection::settle_time(TimePoint now) {
  now = std::max(now, activity_since_);
  const Span span{std::exchange(activity_since_, now), now};
  if (activity_ != nullptr) thread_.recorder.spent(activity_, span);
}

void Connection::on_pause_ended(UserAgent& agent) {
  const TimePoint now = thread_.loop.now();
  --pausing_;
  agent.take_next_action(now);
  on_progress(now);
}

void Connection::on_progress(TimePoint now) {
  thread_.listener.on_progress(*this, now);
  account(now);
}

void Connection::on_open_failed(const http::Failure& failure, TimePoint now) {
  thread_.listener.on_open_failed(*this, failure, now);
  account(now);
}

}  // namespace hello::load
