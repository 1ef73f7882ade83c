#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// CBOR item by item, in and out, on libcbor. Nesting is the caller's business.

namespace hello::notif {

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
  std::uint64_t number = 0;  ///< An integer, a count of items or pairs, a tag, or a truth value.
  double real = 0;
  std::string_view bytes;
};

/// Removes the first token from `input`. Throws a Refusal if it is malformed or cut short.
CborToken take_cbor_token(std::string_view& input);

/// Removes the first token of the next item or pair of `container`, unless that has ended.
inline bool take_cbor_item(std::string_view& input, CborToken& container, CborToken& item) {
  if (!container.indefinite && container.number-- == 0) return false;
  item = take_cbor_token(input);
  return !container.indefinite || item.type != CborType::kBreak;
}

/// These append the shortest form.
void append_cbor_unsigned(std::string& out, std::uint64_t value);
void append_cbor_text(std::string& out, std::string_view text);
void append_cbor_array(std::string& out, std::size_t items);
void append_cbor_map(std::string& out, std::size_t pairs);

}  // namespace hello::notif
