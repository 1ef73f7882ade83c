#pragma once

#include <string>

#include "notif/notification.hpp"

namespace hello::notif {

bool announces_subscription(const Notification& notification);
bool ends_subscription(const Notification& notification);

/// What an announcement says of its subscription's source, filter and timing, as members of a telemetry
/// message's `yang-push-subscription`, each after a comma. It needs the payload.
std::string describe_subscription(const Notification& announcement);

}  // namespace hello::notif
