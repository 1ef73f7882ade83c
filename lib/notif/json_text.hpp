#pragma once

#include <string>
#include <string_view>

#include "notif/memory_account.hpp"

namespace hello::notif {

/// Appends UTF-8 text as it stands between the quotes of a JSON string.
void append_json_escaped(std::string& out, std::string_view text);

/// The same, with the quotes.
inline void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  append_json_escaped(out, text);
  out += '"';
}

/// The same, for text of any length from a peer.
inline void append_json_string(std::string& out, std::string_view text, MemoryAccount& account) {
  out += '"';
  account.append(out, text, append_json_escaped);
  out += '"';
}

/// Replaces the comma after the last member or item by `bracket`.
inline void close_json(std::string& out, char bracket) {
  if (out.back() == ',') out.pop_back();
  out += bracket;
}

}  // namespace hello::notif
