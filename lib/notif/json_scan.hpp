#pragma once

#include <string_view>

#include "notif/allowance.hpp"
#include "notif/notification.hpp"

namespace hello::notif {

/// The slower way to read JSON, which has the last word. Unlike simdjson it knows where it is, so it can
/// place an error and cut out the documents, and it takes integers of more than 64 bits. Leaves `payload`
/// alone. Throws a Refusal.
void scan_json(std::string_view text, Wanted wanted, Notification& out, Allowance& allowance);

}  // namespace hello::notif
