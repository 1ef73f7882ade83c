#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The fields of a Protocol Buffers message, by number. This is enough for the few messages whose layout we
// know: those of echo, health and reflection. It copies nothing, and keeps libprotobuf out of the server.

namespace hello::http::grpc {

struct Field {
  std::uint32_t number = 0;
  std::optional<std::uint64_t> integer;   ///< Set for an integer, a boolean or an enum.
  std::optional<std::string_view> bytes;  ///< Set for a string, bytes or a message.
};

/// Reads a message's fields in the order in which they were written.
class FieldReader {
 public:
  explicit FieldReader(std::string_view message) : rest_(message) {}

  /// Returns nothing at the end of the message, and where it is malformed. Groups count as malformed.
  std::optional<Field> next();

  /// Reads what is left, and tells whether all of the message was well formed.
  bool is_well_formed();

 private:
  std::uint64_t take_varint();
  std::string_view take(std::uint64_t size);

  std::string_view rest_;
  bool malformed_ = false;
};

// The value of a field that is not repeated. The last of that number counts, and an absent one is zero or
// empty.
std::uint64_t integer_field(std::string_view message, std::uint32_t number);
std::string_view bytes_field(std::string_view message, std::uint32_t number);

/// The values of a repeated field of strings, bytes or messages.
std::vector<std::string_view> repeated_field(std::string_view message, std::uint32_t number);

/// Writes a message: `FieldWriter().add(1, "text").add(2, 7).message`.
struct FieldWriter {
  FieldWriter& add(std::uint32_t number, std::uint64_t integer);
  FieldWriter& add(std::uint32_t number, std::string_view bytes);
  FieldWriter& add(std::uint32_t number, const FieldWriter& nested) { return add(number, nested.message); }

  std::string message;
};

}  // namespace hello::http::grpc
