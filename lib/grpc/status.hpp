#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "http/h2/grpc_outcome.hpp"

namespace hello::http::grpc {

/// The values of the two fields for a reader: `grpc-status 5 (NOT_FOUND) 'no such book'`. The text holds the
/// peer's raw bytes.
std::string describe_status(std::string_view code, std::optional<std::string_view> message);

/// Reads `grpc-timeout`: up to eight digits and a unit. A timeout of more than a year counts as a year.
std::optional<Duration> parse_timeout(std::string_view text);

}  // namespace hello::http::grpc
