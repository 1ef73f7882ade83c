#pragma once

#include <string>

#include "collector/settings.hpp"
#include "server/service.hpp"
#include "server/settings.hpp"

namespace hello::server {

struct ServiceSettings {
  std::string stubs;  ///< A file or folder of WireMock mappings. Empty for none.
  CollectorSettings collector;
  AddRoutes add_own_routes;  ///< Optional: those of a library's user.
};

/// All that `hello` serves. Throws a UsageError that names the flag, or a StartError.
Services make_services(const Settings& server, const ServiceSettings& settings);

}  // namespace hello::server
