#pragma once

#include <cstdint>
#include <vector>

#include "collector/udp_notif/source.hpp"

namespace hello::server::udp_notif {

struct Settings {
  std::uint16_t port = 0;        ///< 0 picks one.
  std::vector<Network> allowed;  ///< Empty to take datagrams from anywhere.
};

}  // namespace hello::server::udp_notif
