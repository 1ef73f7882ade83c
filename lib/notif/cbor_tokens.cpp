#include "notif/cbor_tokens.hpp"

#include <cbor.h>
#include <fmt/format.h>

#include <array>
#include <bit>
#include <cmath>

#include "notif/notification.hpp"

namespace hello::notif {
namespace {

/// IEEE 754's binary16: a sign, five bits of exponent and ten of fraction.
double from_half_precision(std::uint64_t bits) {
  const auto exponent = static_cast<int>(bits >> 10 & 0x1f);
  const auto fraction = static_cast<double>(bits & 0x3ff);
  double value = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31) value = fraction == 0 ? HUGE_VAL : std::nan("");
  return (bits & 0x8000) != 0 ? -value : value;
}

[[noreturn]] void refuse_first_byte(unsigned char first) {
  throw Refusal(fmt::format("malformed CBOR: no item begins with 0x{:02x}", first));
}

/// A token whose first byte is from 0xe0 to 0xfb.
CborToken take_float_or_simple_value(std::string_view& input) {
  const auto first = static_cast<unsigned char>(input[0]);
  // A simple value below 32 has only the form of one byte.
  if (first == 0xf8 && (input.size() < 2 || static_cast<unsigned char>(input[1]) < 32))
    refuse_first_byte(first);
  const std::uint64_t bits = take_cbor_argument(input);
  switch (first) {
    case 0xf4:
    case 0xf5:
      return {.type = CborType::kBoolean, .number = first & 1U};
    case 0xf9:
      return {.type = CborType::kFloat, .real = from_half_precision(bits)};
    case 0xfa:
      return {.type = CborType::kFloat, .real = std::bit_cast<float>(static_cast<std::uint32_t>(bits))};
    case 0xfb:
      return {.type = CborType::kDouble, .real = std::bit_cast<double>(bits)};
    default:
      return {.type = CborType::kNull};
  }
}

template <typename Encode>
void append_head(std::string& out, Encode encode, std::uint64_t number) {
  std::array<unsigned char, 9> head{};
  const std::size_t size = encode(number, head.data(), head.size());
  out.append(reinterpret_cast<const char*>(head.data()), size);
}

}  // namespace

CborToken take_rare_cbor_token(std::string_view& input) {
  const auto first = static_cast<unsigned char>(input[0]);
  if (first >= 0xe0 && first <= 0xfb) return take_float_or_simple_value(input);
  input.remove_prefix(1);
  if (first == 0xff) return {.type = CborType::kBreak};
  const auto type = static_cast<CborType>(first >> 5);
  if ((first & 0x1f) != 31 || type < CborType::kBytes || type > CborType::kMap) refuse_first_byte(first);
  return {.type = type, .indefinite = true};
}

void refuse_cut_cbor() {
  throw Refusal("malformed CBOR: the body ends inside an item");
}

void append_cbor_unsigned(std::string& out, std::uint64_t value) {
  append_head(out, cbor_encode_uint, value);
}

void append_cbor_text(std::string& out, std::string_view text) {
  append_head(out, cbor_encode_string_start, text.size());
  out += text;
}

void append_cbor_array(std::string& out, std::size_t items) {
  append_head(out, cbor_encode_array_start, items);
}

void append_cbor_map(std::string& out, std::size_t pairs) {
  append_head(out, cbor_encode_map_start, pairs);
}

}  // namespace hello::notif
