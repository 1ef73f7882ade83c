#include "grpc/fields.hpp"

namespace hello::http::grpc {
namespace {

// The low three bits of a field's tag. The rest is the field's number.
constexpr std::uint64_t kVarint = 0;
constexpr std::uint64_t kFixed64 = 1;
constexpr std::uint64_t kSized = 2;
constexpr std::uint64_t kFixed32 = 5;

/// Seven bits to a byte, lowest first. The high bit says that another byte follows.
void append_varint(std::string& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

}  // namespace

std::uint64_t FieldReader::take_varint() {
  std::uint64_t value = 0;
  for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(rest_.front());
    rest_.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  malformed_ = true;
  return 0;
}

std::string_view FieldReader::take(std::uint64_t size) {
  if (size > rest_.size()) malformed_ = true;
  const std::string_view bytes = rest_.substr(0, size);
  rest_.remove_prefix(bytes.size());
  return bytes;
}

std::optional<Field> FieldReader::next() {
  if (malformed_ || rest_.empty()) return std::nullopt;
  const std::uint64_t tag = take_varint();
  Field field{.number = static_cast<std::uint32_t>(tag >> 3)};
  switch (tag & 7) {
    case kVarint:
      field.integer = take_varint();
      break;
    case kSized:
      field.bytes = take(take_varint());
      break;
    case kFixed64:
      take(8);
      break;
    case kFixed32:
      take(4);
      break;
    default:
      malformed_ = true;
  }
  if (field.number == 0 || tag > UINT32_MAX) malformed_ = true;
  if (malformed_) return std::nullopt;
  return field;
}

bool FieldReader::is_well_formed() {
  while (next()) {
  }
  return !malformed_;
}

std::uint64_t integer_field(std::string_view message, std::uint32_t number) {
  std::uint64_t value = 0;
  for (FieldReader reader(message); const auto field = reader.next();) {
    if (field->number == number) value = field->integer.value_or(value);
  }
  return value;
}

std::string_view bytes_field(std::string_view message, std::uint32_t number) {
  std::string_view value;
  for (FieldReader reader(message); const auto field = reader.next();) {
    if (field->number == number) value = field->bytes.value_or(value);
  }
  return value;
}

std::vector<std::string_view> repeated_field(std::string_view message, std::uint32_t number) {
  std::vector<std::string_view> values;
  for (FieldReader reader(message); const auto field = reader.next();) {
    if (field->number == number && field->bytes) values.push_back(*field->bytes);
  }
  return values;
}

FieldWriter& FieldWriter::add(std::uint32_t number, std::uint64_t integer) {
  append_varint(message, std::uint64_t{number} << 3 | kVarint);
  append_varint(message, integer);
  return *this;
}

FieldWriter& FieldWriter::add(std::uint32_t number, std::string_view bytes) {
  append_varint(message, std::uint64_t{number} << 3 | kSized);
  append_varint(message, bytes.size());
  message += bytes;
  return *this;
}

}  // namespace hello::http::grpc
