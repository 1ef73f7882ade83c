#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/service.hpp"
#include "server/settings.hpp"

namespace hello::server {

/// Serves the WireMock mappings in the file or folder `path`. Only a stub that names one of `own_paths`
/// exactly takes it from the server. Reloading restarts every scenario. Throws a UsageError.
std::unique_ptr<Service> make_stubs(const Settings& settings, std::string path,
                                    std::vector<std::string> own_paths);

}  // namespace hello::server
