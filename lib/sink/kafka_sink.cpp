#include "base/errors.hpp"
#include "sink/kafka_target.hpp"
#include "sink/sink.hpp"

#if HELLO_WITH_KAFKA

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <utility>
#include <vector>

#include "base/signals.hpp"
#include "sink/kafka_producer.hpp"
#include "sink/settling.hpp"

namespace hello::sink {
namespace {

using Batching = KafkaProducer::Batching;

constexpr auto kProbeInterval = std::chrono::milliseconds(500);

/// Brokers that answer a probe may still refuse records, so a failed delivery counts for this long unless a
/// later one succeeds.
constexpr auto kFailureMemory = std::chrono::seconds(5);

bool is_too_large(rd_kafka_resp_err_t error) {
  return error == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE || error == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE;
}

/// Settles each record from its delivery report. One thread serves the delivery reports. Another probes the
/// brokers, which blocks.
class KafkaSink final : public Sink, private KafkaProducer::Observer {
 public:
  explicit KafkaSink(const Settings& settings)
      : settings_(settings), properties_(settings.kafka_properties_file) {
    const SignalsBlocked blocked;
    producer_ = make_producer(Batching::kBatches);
    reporter_ = std::thread(&KafkaSink::report_until_closed, this);
    prober_ = std::thread(&KafkaSink::probe_until_closed, this);
  }

  ~KafkaSink() override { close(Clock::now()); }

  Outcome submit(std::string_view key, std::string_view record, Ticket& ticket) override {
    if (unreachable_) return Outcome::kUnavailable;
    const std::shared_lock lock(producer_mutex_);
    if (closing_) return Outcome::kUnavailable;
    ++queued_;
    const rd_kafka_resp_err_t error = producer_->produce(key, record, ticket);
    if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return Outcome::kPending;
    --queued_;
    return outcome_of(error);
  }

  Status status() const override {
    const std::lock_guard lock(mutex_);
    return {problem(), queued_};
  }

  void expect_close() override {
    const std::lock_guard lock(mutex_);
    probing_ = false;
    wake_prober_.notify_one();
  }

  void close(TimePoint deadline) override {
    std::call_once(closed_, [&] {
      expect_close();
      {
        const std::lock_guard lock(producer_mutex_);
        deadline_ = deadline;
        closing_ = true;
      }
      reporter_.join();
      prober_.join();
    });
  }

 private:
  std::shared_ptr<KafkaProducer> make_producer(Batching batching) {
    return std::make_shared<KafkaProducer>(settings_, properties_, batching, static_cast<Observer&>(*this));
  }

  Outcome outcome_of(rd_kafka_resp_err_t error) {
    if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return Outcome::kStored;
    if (error == RD_KAFKA_RESP_ERR__QUEUE_FULL) return Outcome::kQueueFull;
    if (is_too_large(error)) return Outcome::kTooLarge;
    const std::lock_guard lock(mutex_);
    delivery_error_ = error;
    failed_at_ = Clock::now();
    probe_due_ = true;
    return Outcome::kUnavailable;
  }

  void on_report(KafkaProducer& producer, const rd_kafka_message_t& message) override {
    auto& ticket = *static_cast<Ticket*>(message._private);
    rd_kafka_resp_err_t error = message.err;
    if (is_too_large(error) && &producer != one_by_one_.get()) {
      // A broker refuses a whole batch. Only a record that it refuses on its own is too large.
      error = send_alone(message, ticket);
      if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return;
    }
    ticket.outcome = outcome_of(error);
    settled_.push_back(&ticket);
  }

  rd_kafka_resp_err_t send_alone(const rd_kafka_message_t& message, Ticket& ticket) {
    try {
      if (!one_by_one_) one_by_one_ = make_producer(Batching::kOneByOne);
    } catch (const UsageError&) {
      return RD_KAFKA_RESP_ERR__CRIT_SYS_RESOURCE;
    }
    return one_by_one_->produce({static_cast<const char*>(message.key), message.key_len},
                                {static_cast<const char*>(message.payload), message.len}, ticket);
  }

  void on_error(rd_kafka_resp_err_t error, const std::string& reason) override {
    const std::lock_guard lock(mutex_);
    if (error != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) last_reason_ = reason;
    probe_due_ = true;
  }

  void report_until_closed() {
    while (!closing_ || queued_ != 0) {
      const bool is_overdue = closing_ && Clock::now() >= deadline_;
      for (KafkaProducer* producer : {producer_.get(), one_by_one_.get()}) {
        if (producer != nullptr && (is_overdue || producer->is_broken())) producer->abandon_records();
      }
      producer_->poll(one_by_one_ && queued_ != 0 ? 1 : 50);
      if (one_by_one_) one_by_one_->poll(0);
      hand_back();
      if (queued_ == 0 && !closing_) replace_broken_producers();
    }
  }

  void hand_back() {
    if (settled_.empty()) return;
    if (settled_.back()->outcome == Outcome::kStored) {
      const std::lock_guard lock(mutex_);
      delivery_error_ = RD_KAFKA_RESP_ERR_NO_ERROR;
    }
    queued_ -= settled_.size();
    notify_listeners(settled_);
    settled_.clear();
  }

  void replace_broken_producers() {
    if (one_by_one_ && one_by_one_->is_broken()) one_by_one_.reset();
    if (!producer_->is_broken()) return;
    try {
      std::shared_ptr<KafkaProducer> other = make_producer(Batching::kBatches);
      const std::lock_guard lock(producer_mutex_);
      if (queued_ == 0) producer_.swap(other);
    } catch (const UsageError& error) {
      on_error(RD_KAFKA_RESP_ERR__FATAL, error.what());
    }
  }

  std::string probe() {
    std::shared_lock lock(producer_mutex_);
    const std::shared_ptr<KafkaProducer> producer = producer_;
    lock.unlock();
    return producer->probe();
  }

  void probe_until_closed() {
    std::unique_lock lock(mutex_);
    int failures = 0;
    do {
      if (std::exchange(probe_due_, false) || failures != 0) {
        lock.unlock();
        const std::string problem = probe();
        lock.lock();
        // One failed probe is not an outage: the topic may be being created, or the first connection slow.
        failures = problem.empty() ? 0 : failures + 1;
        unreachable_ = failures > 1;
        probe_problem_ = last_reason_.empty() ? problem : problem + " (" + last_reason_ + ")";
        if (problem.empty()) last_reason_.clear();
      }
      log_.update(problem());
    } while (!wake_prober_.wait_for(lock, kProbeInterval, [&] { return !probing_; }));
  }

  /// The caller holds `mutex_`.
  std::string problem() const {
    if (unreachable_) return probe_problem_;
    if (delivery_error_ == RD_KAFKA_RESP_ERR_NO_ERROR || Clock::now() - failed_at_ > kFailureMemory)
      return {};
    return std::string("Kafka did not take a record: ") + rd_kafka_err2str(delivery_error_);
  }

  const Settings settings_;
  const KafkaProperties properties_;
  std::atomic<std::uint64_t> queued_ = 0;
  std::atomic<bool> unreachable_ = false;
  std::atomic<bool> closing_ = false;
  TimePoint deadline_;  ///< Set before `closing_`.

  mutable std::mutex mutex_;
  std::condition_variable wake_prober_;
  bool probing_ = true;
  bool probe_due_ = true;
  std::string probe_problem_;
  std::string last_reason_;
  rd_kafka_resp_err_t delivery_error_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  TimePoint failed_at_;
  ProblemLog log_;

  std::shared_mutex producer_mutex_;  ///< Only the reporter replaces the producer, so it reads freely.
  std::shared_ptr<KafkaProducer> producer_;
  std::shared_ptr<KafkaProducer> one_by_one_;  ///< Only `reporter_` uses this and `settled_`.
  std::vector<Ticket*> settled_;

  std::thread reporter_;
  std::thread prober_;
  std::once_flag closed_;
};

}  // namespace

}  // namespace hello::sink

#endif

namespace hello::sink {

SinkType kafka_sink() {
  return {.name = "kafka",
          .target_syntax = "BROKERS/TOPIC",
          .check_target = [](std::string_view target) { parse_kafka_target(target); },
          .open = []([[maybe_unused]] const Settings& settings) -> std::unique_ptr<Sink> {
#if HELLO_WITH_KAFKA
            return std::make_unique<KafkaSink>(settings);
#else
            throw UsageError(
                "this build has no Kafka sink; build with -DHELLO_WITH_KAFKA=ON, which needs librdkafka");
#endif
          }};
}

}  // namespace hello::sink
