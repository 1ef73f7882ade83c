#include "sink/sink.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "sink/kafka_sink.hpp"
#include "sink/line_sink.hpp"

namespace hello::sink {
namespace {

bool is_topic_name(std::string_view name) {
  constexpr std::size_t kMaxLength = 249;
  const auto is_allowed = [](char c) {
    return (to_lower(c) >= 'a' && to_lower(c) <= 'z') || (c >= '0' && c <= '9') || c == '.' || c == '_' ||
           c == '-';
  };
  return name.size() <= kMaxLength && name != "." && name != ".." && std::ranges::all_of(name, is_allowed);
}

Settings parse_kafka(std::string_view target) {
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
  return {.kind = Kind::kKafka, .brokers = std::string(target.substr(0, slash)), .topic = std::string(topic)};
}

}  // namespace

Settings parse_sink(std::string_view text) {
  if (iequals(text, "discard")) return {.kind = Kind::kDiscard};
  if (iequals(text, "stdout")) return {.kind = Kind::kStdout};
  std::string_view target = text;
  const std::string_view scheme = take_until(target, ':');
  if (iequals(scheme, "kafka")) return parse_kafka(target);
  if (iequals(scheme, "file") && !target.empty()) return {.kind = Kind::kFile, .path = std::string(target)};
  throw UsageError(
      fmt::format("\"{}\" is not discard, stdout, file:PATH or kafka:BROKERS/TOPIC", printable(text)));
}

std::unique_ptr<Sink> open_sink(const Settings& settings) {
  switch (settings.kind) {
    case Kind::kStdout:
      return make_line_sink(standard_output(), settings);
    case Kind::kFile:
      return make_line_sink(open_record_file(settings.path), settings);
    case Kind::kKafka:
      return make_kafka_sink(settings);
    case Kind::kDiscard:
      break;
  }
  return nullptr;
}

}  // namespace hello::sink
