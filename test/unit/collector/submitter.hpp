#pragma once

#include <gmock/gmock.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "collector/sink/sink.hpp"

namespace hello::sink::testing {

using namespace std::chrono_literals;
using Outcomes = std::vector<Outcome>;

inline constexpr auto kPatience = 30s;

/// Submits records and waits for their outcomes. Must outlive the sink.
class Submitter final : public Listener {
 public:
  /// Returns what `submit` did.
  Outcome add(Sink& sink, std::string_view record, bool is_patient = false) {
    Ticket& ticket = tickets_.emplace_back(Ticket{.listener = this, .is_patient = is_patient});
    const Outcome outcome = sink.submit("key", record, ticket);
    if (outcome != Outcome::kPending) tickets_.pop_back();
    return outcome;
  }

  /// The outcomes of the records that were pending since the last call.
  Outcomes wait() {
    std::unique_lock lock(mutex_);
    EXPECT_TRUE(changed_.wait_for(lock, kPatience, [&] { return settled_ == tickets_.size(); }));
    Outcomes outcomes;
    for (; reported_ < settled_; ++reported_) outcomes.push_back(tickets_[reported_].outcome);
    return outcomes;
  }

  Outcome store(Sink& sink, std::string_view record) {
    const Outcome outcome = add(sink, record);
    sink.commit();
    return outcome == Outcome::kPending ? wait().at(0) : outcome;
  }

  int calls() {
    const std::lock_guard lock(mutex_);
    return calls_;
  }

  void on_settled(std::span<Ticket* const> tickets) override {
    const std::lock_guard lock(mutex_);
    settled_ += tickets.size();
    ++calls_;
    changed_.notify_all();
  }

 private:
  std::deque<Ticket> tickets_;
  std::size_t reported_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t settled_ = 0;
  int calls_ = 0;
};

template <typename Condition>
bool eventually(const Condition& condition) {
  for (const TimePoint deadline = Clock::now() + kPatience; !condition(); std::this_thread::sleep_for(10ms)) {
    if (Clock::now() > deadline) return false;
  }
  return true;
}

}  // namespace hello::sink::testing
