#pragma once

#include <librdkafka/rdkafka.h>

#include <atomic>
#include <memory>
#include <string>
#include <string_view>

#include "collector/sink/kafka_properties.hpp"
#include "collector/sink/sink.hpp"

namespace hello::sink {

/// One librdkafka producer for one topic: idempotent, with `acks=all`. Any thread may call any method.
class KafkaProducer {
 public:
  /// Called from `poll`.
  class Observer {
   public:
    /// `message._private` is the ticket.
    virtual void on_report(KafkaProducer& producer, const rd_kafka_message_t& message) = 0;
    virtual void on_error(rd_kafka_resp_err_t error, const std::string& reason) = 0;

   protected:
    ~Observer() = default;
  };

  enum class Batching : std::uint8_t { kBatches, kOneByOne };

  struct Probe {
    bool is_answered = false;
    bool is_pending = false;  ///< A broker has the question. `last_answer` will show if it answers.
    std::string topic_error;
  };

  /// Throws a UsageError for a bad property. `properties` and `observer` must outlive this.
  KafkaProducer(const Settings& settings, const KafkaProperties& properties, Batching batching,
                Observer& observer);

  /// Copies the record into the queue.
  rd_kafka_resp_err_t produce(std::string_view key, std::string_view record, Ticket& ticket);

  /// Waits up to `timeout_ms` for reports, and hands over all that there are.
  void poll(int timeout_ms) { rd_kafka_poll(handle_.get(), timeout_ms); }

  /// Fails every record that is queued or in flight. The reports follow.
  void abandon_records();

  /// Asks the brokers about the topic. It blocks for at most a second, since nothing can interrupt it.
  Probe probe();

  /// When a broker last answered a request for metadata, or one with records.
  TimePoint last_answer() const { return last_answer_; }

  /// How long a broker may be silent: the `message.timeout.ms` in force, unless deliveries have no limit.
  Duration delivery_timeout() const { return delivery_timeout_; }

  /// After a fatal error an idempotent producer refuses every record, and must be replaced.
  bool is_broken() const;

  /// Why it is broken, as a line with no secret in it.
  std::string fatal_error() const;

 private:
  void watch_answers(rd_kafka_conf_t& config);

  const KafkaProperties& properties_;
  Observer& observer_;
  Duration delivery_timeout_{};
  std::atomic<TimePoint> last_answer_{TimePoint::min()};
  std::unique_ptr<rd_kafka_t, void (*)(rd_kafka_t*)> handle_{nullptr, rd_kafka_destroy};
  std::unique_ptr<rd_kafka_topic_t, void (*)(rd_kafka_topic_t*)> topic_{nullptr, rd_kafka_topic_destroy};
};

}  // namespace hello::sink
