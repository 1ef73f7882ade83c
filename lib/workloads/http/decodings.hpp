#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hello::load {

/// The ways in which a response may have escaped a value. `kJson` is that of a string in JSON or a script.
enum class Decoding : std::uint8_t { kPercent, kHtml, kBase64, kJson };

/// In the order of `Decoding`.
inline std::vector<std::string_view> decoding_names() {
  return {"url", "html", "base64", "json"};
}

/// Empty if `text` is not encoded in that way. HTML's references are read as in an attribute. Base64 may be
/// that for URLs, and may lack its padding.
std::optional<std::string> decoded(std::string_view text, Decoding decoding);

/// JavaScript can cut a text in the middle of a character, and parsers refuse the JSON that it then writes.
/// This puts U+FFFD in place of each such half.
void replace_lone_surrogates(std::string& text);

}  // namespace hello::load
