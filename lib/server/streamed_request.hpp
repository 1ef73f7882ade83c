#pragma once

#include <functional>
#include <memory>

#include "http/server/exchange.hpp"

// For a route that answers while its request is still arriving. Call these during `on_header`.

namespace hello::server {

class Guard;

/// Sets the head of the response, and returns the handler that reads the request and writes the response in
/// pieces. Returns null if it has answered by itself.
using StreamOpener = std::function<std::unique_ptr<http::StreamHandler>(http::Exchange&)>;

void open_stream(http::Exchange& exchange, const StreamOpener& open);

/// The same for a request whose password must be hashed first. What arrives meanwhile is held, up to 16 KiB.
/// `open` must outlive the exchange.
void open_stream_if_admitted(http::Exchange& exchange, const StreamOpener& open, const Guard& guard);

}  // namespace hello::server
