#pragma once

#include "http/server/server_settings.hpp"
#include "server/faults.hpp"
#include "server/lag.hpp"
#include "server/routes/collector/collector.hpp"

namespace hello::server {

struct Settings {
  http::ServerSettings http;
  Duration drain_timeout = std::chrono::seconds(10);

  bool test_routes = true;
  Lag lag;
  Duration message_interval{};  ///< Between the messages of a stream.
  FaultRates faults{};
  std::uint64_t seed = 1;

  CollectorSettings collector;
  std::string auth_file;  ///< Empty to ask for no password.
};

}  // namespace hello::server
