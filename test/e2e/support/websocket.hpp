#pragma once

#include "support/hello_server.hpp"

namespace hello::e2e {

/// An http:// or https:// URL as ws:// or wss://.
inline std::string as_websocket(const std::string& url) {
  return "ws" + url.substr(4);
}

/// The flags that point `performance` at a server's `target` as a WebSocket.
template <typename Server>
Arguments websocket_flags(const Server& server, const std::string& target = "/ws") {
  Arguments flags = server.url_flags(target);
  flags.back() = as_websocket(flags.back());
  return flags;
}

}  // namespace hello::e2e
