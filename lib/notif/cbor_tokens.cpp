#include "notif/cbor_tokens.hpp"

#include <cbor.h>
#include <fmt/format.h>

#include <array>

#include "notif/notification.hpp"

namespace hello::notif {
namespace {

CborToken& token_of(void* context, CborType type) {
  auto& token = *static_cast<CborToken*>(context);
  token.type = type;
  return token;
}

// Generic, because the widths differ between callbacks and between versions of libcbor.
template <CborType Type>
constexpr auto kNumber = [](void* context, auto value) { token_of(context, Type).number = value; };
template <CborType Type>
constexpr auto kReal = [](void* context, auto value) { token_of(context, Type).real = value; };
template <CborType Type>
constexpr auto kBare = [](void* context) { token_of(context, Type); };
template <CborType Type>
constexpr auto kIndefinite = [](void* context) { token_of(context, Type).indefinite = true; };
template <CborType Type>
constexpr auto kString = [](void* context, cbor_data data, auto size) {
  token_of(context, Type).bytes = {reinterpret_cast<const char*>(data), size};
};

constexpr cbor_callbacks kCallbacks = {
    .uint8 = kNumber<CborType::kUnsigned>,
    .uint16 = kNumber<CborType::kUnsigned>,
    .uint32 = kNumber<CborType::kUnsigned>,
    .uint64 = kNumber<CborType::kUnsigned>,
    .negint64 = kNumber<CborType::kNegative>,
    .negint32 = kNumber<CborType::kNegative>,
    .negint16 = kNumber<CborType::kNegative>,
    .negint8 = kNumber<CborType::kNegative>,
    .byte_string_start = kIndefinite<CborType::kBytes>,
    .byte_string = kString<CborType::kBytes>,
    .string = kString<CborType::kText>,
    .string_start = kIndefinite<CborType::kText>,
    .indef_array_start = kIndefinite<CborType::kArray>,
    .array_start = kNumber<CborType::kArray>,
    .indef_map_start = kIndefinite<CborType::kMap>,
    .map_start = kNumber<CborType::kMap>,
    .tag = kNumber<CborType::kTag>,
    .float2 = kReal<CborType::kFloat>,
    .float4 = kReal<CborType::kFloat>,
    .float8 = kReal<CborType::kDouble>,
    .undefined = kBare<CborType::kNull>,
    .null = kBare<CborType::kNull>,
    .boolean = kNumber<CborType::kBoolean>,
    .indef_break = kBare<CborType::kBreak>,
};

/// libcbor refuses some tags and simple values that are well formed.
CborToken take_unassigned(std::string_view& input) {
  const auto first = static_cast<unsigned char>(input[0]);
  const bool is_tag = first >= 0xc0 && first <= 0xd7;
  const bool is_long_simple = first == 0xf8 && input.size() > 1 && static_cast<unsigned char>(input[1]) >= 32;
  if (!is_tag && !is_long_simple && (first < 0xe0 || first > 0xf3)) {
    throw Refusal(fmt::format("malformed CBOR: no item begins with 0x{:02x}", first));
  }
  input.remove_prefix(is_long_simple ? 2 : 1);
  return {.type = is_tag ? CborType::kTag : CborType::kNull, .number = first & 0x1fU};
}

template <typename Encode>
void append_head(std::string& out, Encode encode, std::uint64_t number) {
  std::array<unsigned char, 9> head{};
  const std::size_t size = encode(number, head.data(), head.size());
  out.append(reinterpret_cast<const char*>(head.data()), size);
}

}  // namespace

CborToken take_cbor_token(std::string_view& input) {
  CborToken token;
  if (!input.empty()) {
    const cbor_decoder_result result =
        cbor_stream_decode(reinterpret_cast<cbor_data>(input.data()), input.size(), &kCallbacks, &token);
    if (result.status == CBOR_DECODER_ERROR) return take_unassigned(input);
    // Old versions let a string's length wrap around.
    if (result.status == CBOR_DECODER_FINISHED && token.bytes.size() < input.size()) {
      input.remove_prefix(result.read);
      return token;
    }
  }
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
