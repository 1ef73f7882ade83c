#pragma once

#include <string>
#include <string_view>

namespace hello::sink {

struct KafkaTarget {
  std::string brokers;
  std::string topic;
};

/// Reads `BROKERS/TOPIC`. Throws a UsageError.
KafkaTarget parse_kafka_target(std::string_view target);

}  // namespace hello::sink
