#include "base/errors.hpp"
#include "collector/sink/kafka_target.hpp"
#include "collector/sink/sink.hpp"

#if HELLO_WITH_KAFKA

#include <fmt/format.h>
#include <glog/logging.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <utility>
#include <vector>

#include "base/signals.hpp"
#include "base/units.hpp"
#include "collector/sink/kafka_prober.hpp"
#include "collector/sink/kafka_producer.hpp"
#include "collector/sink/settling.hpp"

namespace hello::sink {
namespace {

using Batching = KafkaProducer::Batching;

/// How long a broken producer waits for its replacement. The wait doubles while replacements fail too.
constexpr Duration kFirstBackOff = std::chrono::milliseconds(500);
constexpr Duration kLongestBackOff = std::chrono::seconds(10);

/// Brokers that answer a probe may still refuse records, so a failed delivery counts for this long unless a
/// later one succeeds.
constexpr auto kFailureMemory = std::chrono::seconds(5);

bool is_too_large(rd_kafka_resp_err_t error) {
  return error == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE || error == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE;
}

/// Settles each record from its delivery report. Its thread serves the delivery reports, and replaces a
/// producer that has had a fatal error.
class KafkaSink final : public Sink, private KafkaProducer::Observer {
 public:
  explicit KafkaSink(const Settings& settings)
      : settings_(settings), properties_(settings.kafka_properties_file) {
    const SignalsBlocked blocked;
    producer_ = make_producer(Batching::kBatches);
    const std::string warning = properties_.login_warning(rd_kafka_version());
    LOG_IF(WARNING, !warning.empty() && !settings.drains_spool) << warning;
    reporter_ = std::thread(&KafkaSink::report_until_closed, this);
    prober_.start([this] { return current_producer(); },
                  [this] {
                    if (!settings_.drains_spool) log_.update(problem());
                  });
  }

  ~KafkaSink() override { close(Clock::now()); }

  Outcome submit(std::string_view key, std::string_view record, Ticket& ticket) override {
    if (prober_.is_down()) return Outcome::kUnavailable;
    const std::shared_lock lock(producer_mutex_);
    if (closing_) return Outcome::kUnavailable;
    ++queued_;
    const rd_kafka_resp_err_t error = producer_->produce(key, record, ticket);
    if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return Outcome::kPending;
    --queued_;
    return outcome_of(error);
  }

  Status status() const override { return {problem(), queued_}; }

  void expect_close() override { prober_.stop(); }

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
    prober_.request_probe();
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
    if (error == RD_KAFKA_RESP_ERR__FATAL) return;  // That says nothing of whether the brokers are up.
    prober_.note_error(error == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN ? "" : reason);
  }

  void report_until_closed() {
    while (!closing_ || queued_ != 0) {
      const bool is_overdue = closing_ && Clock::now() >= deadline_;
      for (KafkaProducer* producer : {producer_.get(), one_by_one_.get()}) {
        if (producer != nullptr && (is_overdue || producer->is_broken())) producer->abandon_records();
      }
      producer_->poll(one_by_one_ && queued_ != 0 ? 1 : 50);
      if (one_by_one_) one_by_one_->poll(0);
      watch_for_fatal_error();
      if (queued_ == 0 || !settled_.empty()) waiting_since_ = Clock::now();
      hand_back();
      if (queued_ == 0 && !closing_) replace_broken_producers();
    }
  }

  void hand_back() {
    if (settled_.empty()) return;
    if (settled_.back()->outcome == Outcome::kStored) {
      if (on_trial_until_ != kNever) end_trial();
      const std::lock_guard lock(mutex_);
      delivery_error_ = RD_KAFKA_RESP_ERR_NO_ERROR;
    }
    queued_ -= settled_.size();
    notify_listeners(settled_);
    settled_.clear();
  }

  /// Reports the producer's fatal error, and sets the time for its replacement. The cause may well last, as a
  /// missing ACL does, so the report stands until a new producer has stored a record or stayed whole for a
  /// while.
  void watch_for_fatal_error() {
    if (replace_at_ != kNever) return;
    if (producer_->is_broken()) return back_off(producer_->fatal_error());
    if (Clock::now() >= on_trial_until_) end_trial();
  }

  void back_off(const std::string& cause) {
    replace_at_ = Clock::now() + back_off_;
    back_off_ = std::min(2 * back_off_, kLongestBackOff);
    on_trial_until_ = kNever;
    const std::lock_guard lock(mutex_);
    if (std::exchange(fatal_error_, cause) != cause) {
      LOG(ERROR) << "Kafka: the producer failed, and will be started again: " << cause;
    }
  }

  void end_trial() {
    on_trial_until_ = kNever;
    back_off_ = kFirstBackOff;
    const std::lock_guard lock(mutex_);
    fatal_error_.clear();
  }

  void replace_broken_producers() {
    if (one_by_one_ && one_by_one_->is_broken()) one_by_one_.reset();
    if (replace_at_ == kNever || Clock::now() < replace_at_) return;
    try {
      // The broken producer refuses every record, so none can have been queued since the caller looked.
      std::shared_ptr<KafkaProducer> other = make_producer(Batching::kBatches);
      const std::lock_guard lock(producer_mutex_);
      producer_.swap(other);
      replace_at_ = kNever;
      on_trial_until_ = Clock::now() + kFailureMemory;
    } catch (const UsageError& error) {
      back_off(error.what());
    }
  }

  std::shared_ptr<KafkaProducer> current_producer() {
    const std::shared_lock lock(producer_mutex_);
    return producer_;
  }

  std::string problem() const {
    if (std::string outage = prober_.problem(); !outage.empty()) return outage;
    const std::lock_guard lock(mutex_);
    if (!fatal_error_.empty()) return "the Kafka producer failed: " + fatal_error_;
    // A spool's records never time out, so a broker that has frozen gives no error.
    if (settings_.drains_spool && queued_ != 0 && Clock::now() - waiting_since_.load() > settings_.timeout)
      return fmt::format("Kafka has confirmed no record for over {}", format_duration(settings_.timeout));
    if (delivery_error_ == RD_KAFKA_RESP_ERR_NO_ERROR || Clock::now() - failed_at_ > kFailureMemory)
      return {};
    return std::string("Kafka did not take a record: ") + rd_kafka_err2str(delivery_error_);
  }

  const Settings settings_;
  const KafkaProperties properties_;
  std::atomic<std::uint64_t> queued_ = 0;
  std::atomic<TimePoint> waiting_since_ = Clock::now();  ///< When a report last came, or none was owed.
  std::atomic<bool> closing_ = false;
  TimePoint deadline_;  ///< Set before `closing_`.

  mutable std::mutex mutex_;
  std::string fatal_error_;
  rd_kafka_resp_err_t delivery_error_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  TimePoint failed_at_;

  std::shared_mutex producer_mutex_;  ///< Only the reporter replaces the producer, so it reads freely.
  std::shared_ptr<KafkaProducer> producer_;

  // Only `reporter_` uses these.
  std::shared_ptr<KafkaProducer> one_by_one_;
  std::vector<Ticket*> settled_;
  Duration back_off_ = kFirstBackOff;
  TimePoint replace_at_ = kNever;
  TimePoint on_trial_until_ = kNever;

  std::thread reporter_;
  ProblemLog log_;  ///< Only the prober's thread uses this.
  KafkaProber prober_;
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
