#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace hello::http {

/// Reads the date of `Expires`, in any of the forms that RFC 6265, 5.1.1 allows.
std::optional<std::chrono::sys_seconds> parse_cookie_date(std::string_view text);

}  // namespace hello::http
