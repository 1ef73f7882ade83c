#pragma once

#include "base/descriptor.hpp"

namespace hello::study {

/// Two new, empty network namespaces. They have no name and no process: only these descriptors keep them, so
/// they vanish with this process however it ends.
struct NetworkPair {
  struct Side {
    Descriptor network;
    Descriptor netlink;  ///< A routing socket inside it.
  };

  Side client;
  Side server;
  Descriptor user;  ///< The user namespace that owns them, if we lacked the right to do without one.
};

/// Throws a StartError that says what the machine must allow.
NetworkPair make_network_pair();

}  // namespace hello::study
