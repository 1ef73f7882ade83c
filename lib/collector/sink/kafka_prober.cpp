#if HELLO_WITH_KAFKA

#include "collector/sink/kafka_prober.hpp"

#include <utility>

namespace hello::sink {
namespace {

constexpr auto kProbeInterval = std::chrono::milliseconds(500);
constexpr auto kAnswerCheckInterval = std::chrono::milliseconds(50);

}  // namespace

void KafkaProber::start(CurrentProducer current_producer, std::function<void()> on_tick) {
  thread_ = std::thread([this, producer = std::move(current_producer), tick = std::move(on_tick)] {
    while (true) {
      if (is_due_.exchange(false) || failing_since_) probe(*producer());
      tick();
      std::unique_lock lock(mutex_);
      if (wake_.wait_for(lock, kProbeInterval, [this] { return is_stopped_; })) return;
    }
  });
}

void KafkaProber::stop() {
  const std::lock_guard lock(mutex_);
  is_stopped_ = true;
  wake_.notify_one();
}

void KafkaProber::note_error(const std::string& reason) {
  const std::lock_guard lock(mutex_);
  if (!reason.empty()) last_reason_ = reason;
  ++errors_;
  is_due_ = true;
}

std::string KafkaProber::problem() const {
  const std::lock_guard lock(mutex_);
  return is_down_ ? problem_ : "";
}

void KafkaProber::probe(KafkaProducer& producer) {
  const TimePoint asked_at = Clock::now();
  const KafkaProducer::Probe result = producer.probe();
  const bool is_up =
      result.is_pending ? await_answer(producer, asked_at) : result.is_answered && result.topic_error.empty();

  const std::lock_guard lock(mutex_);
  if (is_up) {
    failing_since_.reset();
    errors_ = 0;
    last_reason_.clear();
    is_down_ = false;
    return;
  }
  problem_ =
      result.is_answered ? "the Kafka topic is not ready: " + result.topic_error : "no Kafka broker answers";
  if (!last_reason_.empty()) problem_ += " (" + last_reason_ + ")";
  // One failed probe is not an outage: the topic may be being created, or an idle connection was closed.
  const bool has_failed_twice = failing_since_ && (result.is_answered || errors_ != 0);
  const TimePoint since = failing_since_.value_or(asked_at);
  failing_since_ = since;
  if (has_failed_twice || Clock::now() - since >= producer.delivery_timeout()) is_down_ = true;
}

bool KafkaProber::await_answer(const KafkaProducer& producer, TimePoint asked_at) {
  std::unique_lock lock(mutex_);
  const std::uint64_t earlier_errors = errors_;
  while (producer.last_answer() < asked_at) {
    if (is_stopped_ || errors_ != earlier_errors || Clock::now() - asked_at >= producer.delivery_timeout()) {
      return false;
    }
    wake_.wait_for(lock, kAnswerCheckInterval);
  }
  return true;
}

}  // namespace hello::sink

#endif
