#pragma once

#include <string>
#include <string_view>

#include "base/text.hpp"
#include "notif/memory_account.hpp"

namespace hello::notif {

using hello::append_json_string;

/// For text of any length from a peer.
inline void append_json_string(std::string& out, std::string_view text, MemoryAccount& account) {
  out += '"';
  account.append(out, text, append_json_escaped);
  out += '"';
}

}  // namespace hello::notif
