#pragma once

#include <string>

#include "notif/schema.hpp"
#include "notif/yang/modules.hpp"

namespace hello::notif::yang {

/// Does what `Schema::check` promises.
std::string check_notification(const Modules& modules, const Schema::Input& input, std::string& event_module,
                               MemoryAccount& account);

}  // namespace hello::notif::yang
