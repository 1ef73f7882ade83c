#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hello::notif {

enum class Encoding : std::uint8_t { kJson, kXml, kCbor };

/// In order of preference.
inline constexpr std::array kEncodings = {Encoding::kJson, Encoding::kXml, Encoding::kCbor};

/// `json`, `xml` or `cbor`.
std::string_view name_of(Encoding encoding);

/// From a file name's extension, in any letter case.
std::optional<Encoding> encoding_of_file(std::string_view path);

class EncodingSet {
 public:
  constexpr EncodingSet() = default;
  constexpr EncodingSet(std::initializer_list<Encoding> encodings) {
    for (const Encoding encoding : encodings) add(encoding);
  }

  constexpr void add(Encoding encoding) { bits_ |= bit(encoding); }
  constexpr bool has(Encoding encoding) const { return (bits_ & bit(encoding)) != 0; }
  constexpr bool empty() const { return bits_ == 0; }
  bool operator==(const EncodingSet&) const = default;

 private:
  static constexpr unsigned bit(Encoding encoding) { return 1U << static_cast<unsigned>(encoding); }

  unsigned bits_ = 0;
};

inline constexpr EncodingSet kAllEncodings = {Encoding::kJson, Encoding::kXml, Encoding::kCbor};

/// Reads `json,xml`. Throws a UsageError.
EncodingSet parse_encodings(std::string_view list);

/// The drafts up to -15 use `application/json`; -16 uses `application/yang-data+json`.
enum class Dialect : std::uint8_t { kPlain, kYangData };

struct MediaType {
  Encoding encoding = Encoding::kJson;
  Dialect dialect = Dialect::kPlain;

  std::string_view name() const;
  bool operator==(const MediaType&) const = default;
};

/// The media types of both dialects, separated by commas.
std::string media_type_list(EncodingSet encodings);

/// The kinds of map key that CBOR's `id` parameter allows.
enum class CborKeys : std::uint8_t { kAny, kNames, kSids };

struct ContentType {
  MediaType type;
  std::string_view charset;  ///< Points into the header. Empty if there is none.
  CborKeys keys = CborKeys::kAny;
};

/// Empty unless the `Content-Type` value names one of our media types.
std::optional<ContentType> parse_content_type(std::string_view header);

/// The best answer to an `Accept` value (RFC 9110, 12.5.1), or empty if none is acceptable. Among equal
/// weights a type that is named beats a wildcard, then the one named first wins, then JSON.
std::optional<MediaType> negotiate(std::string_view accept);

}  // namespace hello::notif
