#pragma once

#include <librdkafka/rdkafka.h>

#include <memory>
#include <string>
#include <string_view>

#include "sink/kafka_properties.hpp"
#include "sink/sink.hpp"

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

  /// Throws a UsageError for a bad property. `properties` and `observer` must outlive this.
  KafkaProducer(const Settings& settings, const KafkaProperties& properties, Batching batching,
                Observer& observer);

  /// Copies the record into the queue.
  rd_kafka_resp_err_t produce(std::string_view key, std::string_view record, Ticket& ticket);

  /// Waits up to `timeout_ms` for reports, and hands over all that there are.
  void poll(int timeout_ms) { rd_kafka_poll(handle_.get(), timeout_ms); }

  /// Fails every record that is queued or in flight. The reports follow.
  void abandon_records();

  /// Asks the brokers about the topic, which blocks for a moment. Returns what is wrong, or nothing.
  std::string probe();

  /// After a fatal error an idempotent producer refuses every record, and must be replaced.
  bool is_broken() const;

 private:
  const KafkaProperties& properties_;
  Observer& observer_;
  std::unique_ptr<rd_kafka_t, void (*)(rd_kafka_t*)> handle_{nullptr, rd_kafka_destroy};
  std::unique_ptr<rd_kafka_topic_t, void (*)(rd_kafka_topic_t*)> topic_{nullptr, rd_kafka_topic_destroy};
};

}  // namespace hello::sink
