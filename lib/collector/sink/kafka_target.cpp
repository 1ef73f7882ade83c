#include "collector/sink/kafka_target.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hello::sink {
namespace {

bool is_topic_name(std::string_view name) {
  constexpr std::size_t kMaxLength = 249;
  const auto is_allowed = [](char c) {
    return (to_lower(c) >= 'a' && to_lower(c) <= 'z') || is_digit(c) || c == '.' || c == '_' || c == '-';
  };
  return name.size() <= kMaxLength && name != "." && name != ".." && std::ranges::all_of(name, is_allowed);
}

}  // namespace

KafkaTarget parse_kafka_target(std::string_view target) {
  if (target.starts_with("//")) target.remove_prefix(2);
  const std::size_t slash = target.rfind('/');
  if (slash == std::string_view::npos || slash == 0 || slash + 1 == target.size()) {
    throw UsageError("name the brokers and the topic, as in kafka:localhost:9092/notifications");
  }
  if (target.find('@') != std::string_view::npos) {
    throw UsageError("a Kafka user and password belong in the file that --kafka_config names");
  }
  const std::string_view topic = target.substr(slash + 1);
  if (!is_topic_name(topic)) {
    throw UsageError(fmt::format("\"{}\" is no topic name: use up to 249 letters, digits, '.', '_' and '-'",
                                 printable(topic)));
  }
  return {.brokers = std::string(target.substr(0, slash)), .topic = std::string(topic)};
}

}  // namespace hello::sink
