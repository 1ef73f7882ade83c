#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// CBOR item by item, in and out. Nesting is the caller's business.

namespace hello::notif {

/// The first seven are the major types of RFC 8949, in their order.
enum class CborType : std::uint8_t {
  kUnsigned,
  kNegative,  ///< The value is -1 - `number`.
  kBytes,
  kText,
  kArray,
  kMap,
  kTag,
  kFloat,
  kDouble,
  kBoolean,
  kNull,  ///< Also `undefined`, and simple values with no meaning assigned.
  kBreak,
};

struct CborToken {
  CborType type = CborType::kNull;
  bool indefinite = false;
  std::uint64_t number = 0;  ///< An integer, a count of bytes, items or pairs, a tag, or a truth value.
  double real = 0;           ///< Only for a float or a double.
  std::string_view bytes;    ///< Only for a string.
};

/// For `take_cbor_token`: a float, a simple value, a break, or the start of an item of indefinite length.
CborToken take_rare_cbor_token(std::string_view& input);

[[noreturn]] void refuse_cut_cbor();

/// Removes `count` bytes from `input`. Throws a Refusal if it has fewer.
inline std::string_view take_cbor_bytes(std::string_view& input, std::uint64_t count) {
  if (count > input.size()) refuse_cut_cbor();
  const std::string_view bytes(input.data(), count);
  input.remove_prefix(count);
  return bytes;
}

/// Removes a token's first byte, whose low five bits must be at most 27, and returns the number that it
/// gives. Up to 23, those bits are the number. Above that, it follows in 1, 2, 4 or 8 bytes.
inline std::uint64_t take_cbor_argument(std::string_view& input) {
  const unsigned low_bits = input[0] & 0x1f;
  input.remove_prefix(1);
  if (low_bits < 24) return low_bits;
  std::uint64_t number = 0;
  for (const unsigned char byte : take_cbor_bytes(input, 1U << (low_bits - 24))) number = number << 8 | byte;
  return number;
}

/// Moves the first token of `input` to `token`. Throws a Refusal if it is malformed or cut short.
/// It fills `token` in place because copying a token that has just been written stalls the processor.
inline void take_cbor_token(std::string_view& input, CborToken& token) {
  if (input.empty()) refuse_cut_cbor();
  token.type = static_cast<CborType>(static_cast<unsigned char>(input[0]) >> 5);
  if (token.type > CborType::kTag || (input[0] & 0x1f) > 27) {
    token = take_rare_cbor_token(input);
    return;
  }
  token.indefinite = false;
  token.number = take_cbor_argument(input);
  if (token.type == CborType::kBytes || token.type == CborType::kText) {
    token.bytes = take_cbor_bytes(input, token.number);
  }
}

/// Removes the first token of the next item or pair of `container`, unless that has ended.
inline bool take_cbor_item(std::string_view& input, CborToken& container, CborToken& item) {
  if (!container.indefinite && container.number-- == 0) return false;
  take_cbor_token(input, item);
  return !container.indefinite || item.type != CborType::kBreak;
}

/// These append the shortest form.
void append_cbor_unsigned(std::string& out, std::uint64_t value);
void append_cbor_text(std::string& out, std::string_view text);
void append_cbor_array(std::string& out, std::size_t items);
void append_cbor_map(std::string& out, std::size_t pairs);

}  // namespace hello::notif
