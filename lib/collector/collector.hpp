#pragma once

#include <memory>

#include "collector/settings.hpp"
#include "http/server/server_settings.hpp"
#include "server/service.hpp"

namespace hello::server {

/// Takes notifications by https-notif and UDP-Notif, within the limits of `http`. It opens the sink, and
/// throws a UsageError that names the flag, or a StartError.
std::unique_ptr<Service> make_collector(const CollectorSettings& settings, const http::ServerSettings& http);

}  // namespace hello::server
