#pragma once

#include <string>
#include <string_view>

#include "base/text.hpp"

namespace hello::load {

/// The cause in the message of one of nlohmann's parse errors, without its number and place, and without the
/// text that it quotes, which may be a password.
inline std::string json_error_cause(std::string_view message) {
  const std::size_t start = message.find(": ");
  message.remove_prefix(start == std::string_view::npos ? message.find(']') + 2 : start + 2);
  return printable(message.substr(0, message.find("; last read")));
}

}  // namespace hello::load
