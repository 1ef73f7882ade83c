#include "load/connection.hpp"

namespace hello::load {

Connection::Connection(ThreadContext& thread, std::vector<std::unique_ptr<User>> users)
    : thread_(thread), http_(thread.client.add_connection(*this)) {
  for (std::unique_ptr<User>& user : users)
    agents_.emplace_back(std::make_unique<UserAgent>(*this, std::move(user)))->take_next_action(TimePoint());
}

void Connection::fail_unconnected(std::uint64_t number, TimePoint due, const http::Failure& failure,
                                  TimePoint now) {
  UserAgent& agent = take_ready_user();
  last_start_ = now;
  if (agent.begin_request(number, due, now) != nullptr) agent.fail_unconnected(failure, now);
}

[[gnu::noinline]] void Connection::on_batch_member_ready(UserAgent& agent, bool is_last, TimePoint now) {
  batch_.push_back(&agent);
  if (!is_last) return;
  ready_.insert(ready_.end(), batch_.begin(), batch_.end());
  batch_.clear();
  forget_wait(now);
}

void Connection::time_out(UserAgent& agent, TimePoint now) {
  http_.cancel(agent);
  agent.time_out(now);
}

void Connection::close(TimePoint now) {
  http_.close();
  unlink();
  for (const auto& agent : agents_) agent->cancel_pause();
  in_flight_ = pausing_ = 0;
  account(now);
}

void Connection::settle_time(TimePoint now) {
  now = std::max(now, activity_since_);
  thread_.recorder.spent(activity_, {std::exchange(activity_since_, now), now});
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
