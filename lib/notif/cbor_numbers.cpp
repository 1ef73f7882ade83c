#include "notif/cbor_numbers.hpp"

#include <fmt/format.h>

#include <cmath>

namespace hello::notif {

void append_integer(std::string& out, const CborToken& token) {
  const bool negative = token.type == CborType::kNegative;
  if (negative) out += '-';
  if (negative && token.number == UINT64_MAX) {
    out += "18446744073709551616";
  } else {
    const fmt::format_int digits(token.number + (negative ? 1 : 0));
    out.append(digits.data(), digits.size());
  }
}

bool take_decimal_fraction(std::string_view& input, CborToken list, CborToken& exponent,
                           CborToken& mantissa) {
  std::string_view rest = input;
  CborToken surplus;
  const bool is_pair = take_cbor_item(rest, list, exponent) && is_integer(exponent) &&
                       take_cbor_item(rest, list, mantissa) && is_integer(mantissa) &&
                       !take_cbor_item(rest, list, surplus);
  if (is_pair) input = rest;
  return is_pair;
}

void append_decimal(std::string& out, const CborToken& exponent, const CborToken& mantissa) {
  constexpr std::uint64_t kMaxFractionDigits = 18;
  const std::size_t first_digit = out.size() + (mantissa.type == CborType::kNegative ? 1 : 0);
  append_integer(out, mantissa);
  if (exponent.type == CborType::kNegative && exponent.number < kMaxFractionDigits) {
    const std::size_t places = exponent.number + 1;
    const std::size_t digits = out.size() - first_digit;
    if (digits <= places) out.insert(first_digit, places + 1 - digits, '0');
    out.insert(out.size() - places, 1, '.');
  } else if (exponent.number != 0) {
    out += 'e';
    append_integer(out, exponent);
  }
}

void append_scalar(std::string& out, const CborToken& token) {
  if (is_integer(token)) {
    append_integer(out, token);
  } else if (token.type == CborType::kBoolean) {
    out += token.number != 0 ? "true" : "false";
  } else if (token.type == CborType::kNull || !std::isfinite(token.real)) {
    out += "null";
  } else if (token.type == CborType::kFloat) {
    fmt::format_to(std::back_inserter(out), "{}", static_cast<float>(token.real));
  } else {
    fmt::format_to(std::back_inserter(out), "{}", token.real);
  }
}

void append_bignum(std::string& out, std::string_view bytes, bool is_negative) {
  std::string digits(1, 0);  // The least significant comes first.
  const auto multiply_and_add = [&](int factor, int carry) {
    for (char& digit : digits) {
      carry += digit * factor;
      digit = static_cast<char>(carry % 10);
      carry /= 10;
    }
    for (; carry > 0; carry /= 10) digits += static_cast<char>(carry % 10);
  };
  for (const unsigned char byte : bytes) multiply_and_add(256, byte);
  if (is_negative) {
    multiply_and_add(1, 1);  // The value is -1 - n.
    out += '-';
  }
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) out += static_cast<char>('0' + *digit);
}

Sid add_sid_delta(Sid reference, const CborToken& key) {
  if (!is_integer(key)) throw Refusal("a CBOR map key is neither a name nor a SID");
  Sid sid = 0;
  const bool overflows = key.type == CborType::kUnsigned
                             ? __builtin_add_overflow(reference, key.number, &sid)
                             : __builtin_sub_overflow(reference - 1, key.number, &sid);
  if (overflows || sid <= 0) throw Refusal("a key gives a SID outside 1 to 2^63 - 1");
  return sid;
}

}  // namespace hello::notif
