#pragma once

#include <string>
#include <string_view>

#include "notif/allowance.hpp"

namespace hello::notif {

/// A JSON or XML body as UTF-8 with no byte-order mark: a view of `body`, or of `converted`.
///
/// The bytes themselves tell UTF-16 and marked UTF-8. Otherwise `charset`, the media type's parameter,
/// decides, and then an XML declaration. Throws a Refusal for an unknown charset, or bytes that are not in
/// it.
std::string_view to_utf8(std::string_view body, std::string_view charset, std::string& converted,
                         Allowance& allowance);

}  // namespace hello::notif
