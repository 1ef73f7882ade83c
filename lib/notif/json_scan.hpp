#pragma once

#include <string_view>

#include "notif/memory_account.hpp"
#include "notif/notification.hpp"

namespace hello::notif {

/// Reads JSON with nlohmann's SAX parser. Leaves `payload` alone. Throws a Refusal.
///
/// It reads the bodies that simdjson refuses, and those that are checked against YANG, because simdjson 3.0
/// cannot keep three promises of the manual:
/// - A 400 gives the line and column. simdjson's DOM parser reports no position, and its On Demand parser
/// none
///   for bad UTF-8, a control character in a string or an unclosed string.
/// - Any number in the range of a double is accepted. simdjson refuses integers of more than 64 bits.
/// - libyang checks the event as it was sent. The DOM keeps no source text, and would print 1.10 as 1.1.
void scan_json(std::string_view text, Wanted wanted, Notification& out, MemoryAccount& account);

}  // namespace hello::notif
