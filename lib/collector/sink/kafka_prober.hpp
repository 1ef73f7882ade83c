#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "collector/sink/kafka_producer.hpp"

namespace hello::sink {

/// Finds out whether the brokers are down, on a thread of its own, because asking them blocks. It asks at
/// start-up, after any error, and then until they answer. Any thread may call any method.
///
/// A broker that is only slow is not down. Silence counts once it has lasted as long as a delivery may.
class KafkaProber {
 public:
  using CurrentProducer = std::function<std::shared_ptr<KafkaProducer>()>;

  /// Both functions are called on the prober's thread, `on_tick` about twice a second.
  void start(CurrentProducer current_producer, std::function<void()> on_tick);

  /// Starts no further probe. It does not wait.
  void stop();
  /// Call this after `stop`. It takes up to a second.
  void join() { thread_.join(); }

  void request_probe() { is_due_ = true; }

  /// For an error that librdkafka reported. An empty `reason` keeps the earlier one.
  void note_error(const std::string& reason);

  bool is_down() const { return is_down_; }

  /// Empty unless the brokers are down.
  std::string problem() const;

 private:
  void probe(KafkaProducer& producer);
  /// False if there is no answer in time, or an error or `stop` comes first.
  bool await_answer(const KafkaProducer& producer, TimePoint asked_at);

  std::atomic<bool> is_due_ = true;
  std::atomic<bool> is_down_ = false;
  std::optional<TimePoint> failing_since_;  ///< Only `thread_` uses this.

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  bool is_stopped_ = false;
  std::uint64_t errors_ = 0;  ///< Since the last good probe.
  std::string last_reason_;
  std::string problem_;

  std::thread thread_;
};

}  // namespace hello::sink
