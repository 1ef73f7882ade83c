#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hello {

constexpr char to_lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c;
}

std::string to_lower(std::string_view text);

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

inline bool is_among(std::span<const std::string_view> words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

/// Equality that ignores ASCII letter case.
constexpr bool iequals(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (to_lower(a[i]) != to_lower(b[i])) return false;
  }
  return true;
}

/// Without leading and trailing spaces, tabs and line ends.
std::string_view trim(std::string_view text);

/// Removes and returns the text before the first `separator` (all of it if there is none).
inline std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view piece = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), piece.size() + 1));
  return piece;
}

/// The trimmed pieces between separators. Empty text has no pieces.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Decimal digits only, with no sign or space.
std::optional<std::uint64_t> to_unsigned(std::string_view text);

/// A finite decimal number that fills the whole text.
std::optional<double> to_double(std::string_view text);

/// Untrusted bytes as one line that is safe for a terminal, a log or JSON: control characters and invalid
/// UTF-8 become escapes such as `\n` and `\x1b`. Past `limit` input bytes it ends in `...`.
std::string printable(std::string_view bytes, std::size_t limit = 200);

/// The candidate that `word` is most likely a misspelling of, or empty.
std::string_view closest_match(std::string_view word, const std::vector<std::string_view>& candidates);

/// Escapes what JSON does not allow between a string's quotes.
void append_json_escaped(std::string& out, std::string_view text);
inline void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  append_json_escaped(out, text);
  out += '"';
}

/// Replaces the comma after the last member or item by `bracket`.
inline void close_json(std::string& out, char bracket) {
  if (out.back() == ',') out.pop_back();
  out += bracket;
}

/// How many of `text`'s bytes are among `marks`. For estimating the memory that a parser will need.
std::size_t count_marks(std::string_view text, std::string_view marks);

void append_base64(std::string& out, std::string_view bytes);
std::string to_base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);

/// Overlong forms and surrogates are not UTF-8.
bool is_utf8(std::string_view text);

// How much room text takes in a terminal. It must be valid UTF-8 without control characters, as from
// `printable`.

/// Removes and returns the first character.
std::string_view take_character(std::string_view& text);

/// The columns that a terminal gives the text: two for most Chinese characters, and none for an accent.
std::size_t columns_of(std::string_view text);

}  // namespace hello
