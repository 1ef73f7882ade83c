#pragma once

#include <string>
#include <string_view>

#include "notif/cbor_tokens.hpp"
#include "notif/sid_names.hpp"

// CBOR's numbers as decimal text, and as SIDs.

namespace hello::notif {

inline constexpr std::uint64_t kBignumTag = 2;
inline constexpr std::uint64_t kNegativeBignumTag = 3;
inline constexpr std::uint64_t kDecimalFractionTag = 4;
inline constexpr std::uint64_t kAbsoluteSidTag = 47;

/// Bytes of the longest bignum that is written in digits, which takes time by the square of its length.
inline constexpr std::size_t kLongestBignum = 64;

inline bool is_integer(const CborToken& token) {
  return token.type == CborType::kUnsigned || token.type == CborType::kNegative;
}

void append_integer(std::string& out, const CborToken& token);

/// `bytes` is the content of tag 2 or, if `is_negative`, of tag 3.
void append_bignum(std::string& out, std::string_view bytes, bool is_negative);

/// Removes the items of the array `list` if they are two integers. Otherwise it returns false.
bool take_decimal_fraction(std::string_view& input, CborToken list, CborToken& exponent, CborToken& mantissa);

/// Writes a decimal fraction as RFC 7951 writes a decimal64, without the quotes.
void append_decimal(std::string& out, const CborToken& exponent, const CborToken& mantissa);

/// Writes an integer, a float, a truth value or null as JSON.
void append_scalar(std::string& out, const CborToken& token);

/// The SID that a map key gives as a delta from `reference`. Throws a Refusal.
Sid add_sid_delta(Sid reference, const CborToken& key);

}  // namespace hello::notif
