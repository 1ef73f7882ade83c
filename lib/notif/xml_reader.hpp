#pragma once

#include <span>
#include <string_view>

#include "notif/memory_account.hpp"
#include "notif/notification.hpp"

namespace hello::notif {

/// Reads an XML body, which is UTF-8 whatever it declares. `scratch` is memory to use before allocating any.
/// Throws a Refusal that gives the line and column.
void read_xml(std::string_view text, Wanted wanted, Notification& out, std::span<std::byte> scratch,
              MemoryAccount& account);

}  // namespace hello::notif
