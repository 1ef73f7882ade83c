#include "base/text.hpp"

#include <simdjson.h>

#include <bit>
#include <clocale>
#include <cstring>
#include <cwchar>

namespace hello {
namespace {

bool has_only_ascii(std::string_view text) {
  std::uint64_t bits = 0;
  const auto add_eight_bytes = [&](std::size_t offset) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data() + offset, 8);
    bits |= word;
  };
  if (text.size() < 8) {
    for (const unsigned char c : text) bits |= c;
  } else {
    for (std::size_t offset = 0; offset < text.size() - 8; offset += 8) add_eight_bytes(offset);
    add_eight_bytes(text.size() - 8);
  }
  return (bits & 0x8080'8080'8080'8080) == 0;
}

std::size_t columns_of_character(std::string_view character) {
  if (character.size() == 1) return 1;
  auto code = static_cast<wchar_t>(character.front() & (0x7f >> character.size()));
  for (const char c : character.substr(1)) code = code << 6 | (c & 0x3f);
  // The program's own locale stays "C", where wcwidth knows only ASCII.
  static const auto kUtf8Locale = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const auto before = ::uselocale(kUtf8Locale);
  const int columns = ::wcwidth(code);
  ::uselocale(before);
  return columns < 0 ? 1 : static_cast<std::size_t>(columns);
}

}  // namespace

bool is_utf8(std::string_view text) {
  if (text.size() <= 64 && has_only_ascii(text)) return true;
  return simdjson::validate_utf8(text.data(), text.size());
}

std::string_view take_character(std::string_view& text) {
  const auto length = std::max(1, std::countl_one(static_cast<unsigned char>(text.front())));
  const std::string_view character = text.substr(0, static_cast<std::size_t>(length));
  text.remove_prefix(character.size());
  return character;
}

std::size_t columns_of(std::string_view text) {
  std::size_t columns = 0;
  while (!text.empty()) columns += columns_of_character(take_character(text));
  return columns;
}

}  // namespace hello
