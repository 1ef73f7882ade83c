#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/units.hpp"

namespace hello::sink {

struct SpoolSettings {
  std::string folder;
  std::uint64_t max_size = 1024 * kMiB;  ///< Of the records that wait.
};

/// A folder in the service's or the user's state folder that only this `BROKERS/TOPIC` and port get. Throws a
/// UsageError if there is no state folder.
std::string default_spool_folder(std::string_view kafka_target, std::uint16_t udp_port);

}  // namespace hello::sink
