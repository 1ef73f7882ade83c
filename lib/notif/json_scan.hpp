#pragma once

#include <string_view>

#include "notif/memory_account.hpp"
#include "notif/notification.hpp"

namespace hello::notif {

/// Reads JSON with nlohmann's SAX parser. Leaves `payload` alone. Throws a Refusal.
///
/// It reads the bodies that simdjson refuses, because simdjson 3.0 cannot keep two promises of the manual:
/// - A 400 gives the line and column. simdjson's DOM parser reports no position, and its On Demand parser
///   reports none for bad UTF-8, a control character in a string or an unclosed string.
/// - Any number in the range of a double is accepted. simdjson refuses integers of more than 64 bits.
void scan_json(std::string_view text, Wanted wanted, Notification& out, MemoryAccount& account);

}  // namespace hello::notif
