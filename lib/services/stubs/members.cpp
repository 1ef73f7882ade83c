#include "services/stubs/members.hpp"

#include "base/text.hpp"
#include "server/lag.hpp"

namespace hello::server::stubs {

std::string base64_bytes_of(const json::Node& value) {
  std::string text = value.text();
  std::erase_if(text, [](char c) { return c == '\n' || c == '\r' || c == ' '; });
  text.append((4 - text.size() % 4) % 4, '=');
  auto bytes = from_base64(text);
  if (!bytes) value.refuse("must be in base64");
  return std::move(*bytes);
}

Duration milliseconds_of(const json::Node& value) {
  return value.milliseconds(1000 * to_seconds(Lag::kLongest));
}

}  // namespace hello::server::stubs
