#include "collector/sink/spool_settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <vector>

#include "base/errors.hpp"
#include "base/sha256.hpp"
#include "base/text.hpp"
#include "collector/sink/kafka_target.hpp"

namespace hello::sink {
namespace {

std::string state_folder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string(value != nullptr && value[0] == '/' ? value : "");
  };
  // systemd separates several with colons.
  if (const std::string list = variable("STATE_DIRECTORY"); !list.empty())
    return list.substr(0, list.find(':'));
  if (const std::string state = variable("XDG_STATE_HOME"); !state.empty()) return state + "/hello";
  if (const std::string home = variable("HOME"); !home.empty()) return home + "/.local/state/hello";
  throw UsageError(
      "neither STATE_DIRECTORY nor HOME is set, so name a folder in which UDP notifications can wait for "
      "Kafka");
}

}  // namespace

std::string default_spool_folder(std::string_view kafka_target, std::uint16_t udp_port) {
  const KafkaTarget target = parse_kafka_target(kafka_target);
  std::vector<std::string_view> brokers = split(target.brokers, ',');
  std::ranges::sort(brokers);
  std::string name = fmt::format("{}/{}/{}", fmt::join(brokers, ","), target.topic, udp_port);
  // The digest tells apart the names that become alike when they are made fit for a folder.
  Sha256 hash;
  hash.update(name);
  const Sha256::Hex digest = hash.finish();
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-'; }, '_');
  return fmt::format("{}/spool/{:.200}_{}", state_folder(), name, std::string_view(digest.data(), 12));
}

}  // namespace hello::sink
