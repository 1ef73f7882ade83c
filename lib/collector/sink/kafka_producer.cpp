#if HELLO_WITH_KAFKA

#include "collector/sink/kafka_producer.hpp"

#include <fmt/format.h>
#include <glog/logging.h>
#include <syslog.h>

#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "collector/sink/kafka_target.hpp"

namespace hello::sink {
namespace {

constexpr int kProbeTimeoutMs = 1000;

// The API keys of Kafka's protocol.
constexpr std::int16_t kProduceRequest = 0;
constexpr std::int16_t kMetadataRequest = 3;

using Property = KafkaProperties::Property;
using Config = std::unique_ptr<rd_kafka_conf_t, void (*)(rd_kafka_conf_t*)>;
using ErrorText = std::array<char, 512>;

std::vector<Property> all_properties(const Settings& settings, const KafkaProperties& from_file,
                                     KafkaProducer::Batching batching) {
  const auto timeout = std::chrono::duration_cast<std::chrono::milliseconds>(settings.timeout);
  std::vector<Property> properties = {
      {"client.id", "hello"},
      {"enable.idempotence", "true"},
      {"acks", "all"},
      // Publishers wait for their answer, so waiting longer would not fill a batch any further.
      {"linger.ms", "1"},
      {"socket.nagle.disable", "true"},
      {"message.timeout.ms", std::to_string(timeout.count())},
      {"queue.buffering.max.kbytes", std::to_string(settings.max_queued_size / kKiB)},
      {"reconnect.backoff.max.ms", "1000"},
      // As the Java client does, so that both put a key in the same partition.
      {"partitioner", "murmur2_random"},
  };
  // A backlog fills every batch, and one that is over a topic's lowered limit is sent again record by record.
  if (settings.drains_spool) properties.push_back({"batch.size", "65536"});
  properties.insert(properties.end(), from_file.all().begin(), from_file.all().end());
  properties.push_back({"bootstrap.servers", parse_kafka_target(settings.target).brokers});
  if (settings.drains_spool) properties.push_back({"message.timeout.ms", "2147483647"});
  if (batching == KafkaProducer::Batching::kOneByOne) properties.push_back({"batch.num.messages", "1"});
  return properties;
}

/// The value as librdkafka understood it. Empty if it is too long to be a number.
std::string read_back(const rd_kafka_conf_t& config, const std::string& name) {
  std::array<char, 32> value{};
  std::size_t size = value.size();
  const bool is_found = rd_kafka_conf_get(&config, name.c_str(), value.data(), &size) == RD_KAFKA_CONF_OK;
  return is_found && size < value.size() ? value.data() : "";
}

}  // namespace

KafkaProducer::KafkaProducer(const Settings& settings, const KafkaProperties& properties, Batching batching,
                             Observer& observer)
    : properties_(properties), observer_(observer) {
  Config config(rd_kafka_conf_new(), rd_kafka_conf_destroy);
  ErrorText error{};
  for (const Property& property : all_properties(settings, properties, batching)) {
    if (rd_kafka_conf_set(config.get(), property.name.c_str(), property.value.c_str(), error.data(),
                          error.size()) != RD_KAFKA_CONF_OK) {
      throw UsageError(fmt::format("{}: {}", property.origin.empty() ? "Kafka" : property.origin,
                                   properties.redact(error.data())));
    }
    check_number(property, read_back(*config, property.name));
  }
  const std::chrono::milliseconds in_force(to_unsigned(read_back(*config, "message.timeout.ms")).value_or(0));
  delivery_timeout_ = settings.drains_spool ? settings.timeout : Duration(in_force);
  watch_answers(*config);
  rd_kafka_conf_set_opaque(config.get(), this);
  rd_kafka_conf_set_dr_msg_cb(config.get(), [](rd_kafka_t*, const rd_kafka_message_t* message, void* opaque) {
    auto& self = *static_cast<KafkaProducer*>(opaque);
    self.observer_.on_report(self, *message);
  });
  rd_kafka_conf_set_error_cb(config.get(), [](rd_kafka_t*, int code, const char* reason, void* opaque) {
    auto& self = *static_cast<KafkaProducer*>(opaque);
    self.observer_.on_error(static_cast<rd_kafka_resp_err_t>(code), self.properties_.redact(reason));
  });
  rd_kafka_conf_set_log_cb(config.get(), [](const rd_kafka_t* handle, int level, const char*,
                                            const char* text) {
    const std::string line = static_cast<KafkaProducer*>(rd_kafka_opaque(handle))->properties_.redact(text);
    // Debug lines come only when the properties ask for them.
    if (level == LOG_DEBUG) LOG(INFO) << "Kafka: " << line;
    if (level <= LOG_WARNING) {
      LOG_EVERY_T(WARNING, 30) << "Kafka: " << line;
    }
  });

  handle_.reset(rd_kafka_new(RD_KAFKA_PRODUCER, config.get(), error.data(), error.size()));
  if (!handle_) throw UsageError("Kafka: " + properties.redact(error.data()));
  std::ignore = config.release();  // The handle has taken it.
  topic_.reset(rd_kafka_topic_new(handle_.get(), parse_kafka_target(settings.target).topic.c_str(), nullptr));
  if (!topic_) throw UsageError(fmt::format("Kafka: {}", rd_kafka_err2str(rd_kafka_last_error())));
}

void KafkaProducer::watch_answers(rd_kafka_conf_t& config) {
  static constexpr auto kOnResponse = [](rd_kafka_t*, int, const char*, std::int32_t, std::int16_t request,
                                         std::int16_t, std::int32_t, std::size_t, std::int64_t,
                                         rd_kafka_resp_err_t error, void* self) {
    if (error == RD_KAFKA_RESP_ERR_NO_ERROR && (request == kMetadataRequest || request == kProduceRequest)) {
      static_cast<KafkaProducer*>(self)->last_answer_ = Clock::now();
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
  };
  const auto on_new = [](rd_kafka_t* handle, const rd_kafka_conf_t*, void* self, char*, std::size_t) {
    return rd_kafka_interceptor_add_on_response_received(handle, "hello", kOnResponse, self);
  };
  rd_kafka_conf_interceptor_add_on_new(&config, "hello", on_new, this);
}

rd_kafka_resp_err_t KafkaProducer::produce(std::string_view key, std::string_view record, Ticket& ticket) {
  const int status =
      rd_kafka_produce(topic_.get(), RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY,
                       const_cast<char*>(record.data()), record.size(), key.data(), key.size(), &ticket);
  return status == 0 ? RD_KAFKA_RESP_ERR_NO_ERROR : rd_kafka_last_error();
}

void KafkaProducer::abandon_records() {
  rd_kafka_purge(handle_.get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
}

KafkaProducer::Probe KafkaProducer::probe() {
  const rd_kafka_metadata_t* metadata = nullptr;
  rd_kafka_resp_err_t error = rd_kafka_metadata(handle_.get(), 0, topic_.get(), &metadata, kProbeTimeoutMs);
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) return {.is_pending = error == RD_KAFKA_RESP_ERR__TIMED_OUT};
  error = metadata->topic_cnt == 1 ? metadata->topics[0].err : RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC;
  rd_kafka_metadata_destroy(metadata);
  return {.is_answered = true,
          .topic_error = error == RD_KAFKA_RESP_ERR_NO_ERROR ? "" : rd_kafka_err2str(error)};
}

bool KafkaProducer::is_broken() const {
  return rd_kafka_fatal_error(handle_.get(), nullptr, 0) != RD_KAFKA_RESP_ERR_NO_ERROR;
}

std::string KafkaProducer::fatal_error() const {
  ErrorText text{};
  const rd_kafka_resp_err_t error = rd_kafka_fatal_error(handle_.get(), text.data(), text.size());
  const std::string line = properties_.redact(text.data());
  const std::string_view name = rd_kafka_err2str(error);
  return line.find(name) != std::string::npos ? line : fmt::format("{} ({})", line, name);
}

}  // namespace hello::sink

#endif
