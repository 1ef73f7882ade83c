#pragma once

#include <string_view>

#include "http/server/exchange.hpp"

namespace hello::server {

/// Whether a program on this machine sent the request on its own behalf. A page that has pointed its own name
/// at this machine (DNS rebinding) shows in `Host`, and a proxy in the headers that it adds.
bool is_local_request(http::Exchange& exchange);

/// Whether the value of an `Origin` header names a page from localhost or a loopback address.
bool is_local_origin(std::string_view origin);

}  // namespace hello::server
