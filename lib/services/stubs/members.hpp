#pragma once

#include <string>

#include "base/clock.hpp"
#include "json/node.hpp"

// The kinds of value that only a mapping file has.

namespace hello::server::stubs {

std::string base64_bytes_of(const json::Node& value);

/// Up to an hour.
Duration milliseconds_of(const json::Node& value);

}  // namespace hello::server::stubs
