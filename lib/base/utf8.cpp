#include "base/utf8.hpp"

#include <simdjson.h>

#include <cstdint>
#include <cstring>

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

}  // namespace

bool is_utf8(std::string_view text) {
  if (text.size() <= 64 && has_only_ascii(text)) return true;
  return simdjson::validate_utf8(text.data(), text.size());
}

}  // namespace hello
