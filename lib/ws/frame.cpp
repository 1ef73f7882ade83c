#include "ws/frame.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "http/headers.hpp"

namespace hello::http::ws {
namespace {

/// The meanings of the codes from 1000 on, as IANA has registered them.
constexpr std::string_view kCodeNames[] = {
    "normal closure",      "going away",     "protocol error",  "unsupported data", "reserved",
    "no code given",       "reserved",       "invalid data",    "policy violation", "message too big",
    "mandatory extension", "internal error", "service restart", "try again later",  "bad gateway"};

}  // namespace

Close Close::from_payload(std::string_view payload) {
  if (payload.size() < 2) return {CloseCode::kNone};
  const unsigned number =
      static_cast<unsigned char>(payload[0]) * 256U + static_cast<unsigned char>(payload[1]);
  return {static_cast<CloseCode>(number), payload.substr(2)};
}

std::string Close::payload() const {
  if (code == CloseCode::kNone) return {};
  const auto number = static_cast<unsigned>(code);
  return std::string{static_cast<char>(number >> 8), static_cast<char>(number)}.append(
      reason.substr(0, kLargestControlPayload - 2));
}

std::string Close::text() const {
  const auto number = static_cast<unsigned>(code);
  std::string words = std::to_string(number);
  if (number - 1000 < std::size(kCodeNames)) words += fmt::format(" ({})", kCodeNames[number - 1000]);
  return reason.empty() ? words : fmt::format("{}: '{}'", words, printable(reason));
}

char* put_masked(char* out, std::string_view bytes, Mask mask, std::uint64_t offset) {
  char pattern[8];
  for (std::size_t i = 0; i < sizeof pattern; ++i) pattern[i] = mask[(offset + i) % mask.size()];
  std::uint64_t wide_mask = 0;
  std::memcpy(&wide_mask, pattern, sizeof pattern);
  const char* in = bytes.data();
  const std::size_t words = bytes.size() / 8;
  for (std::size_t i = 0; i < words; ++i) {
    std::uint64_t word = 0;
    std::memcpy(&word, in + 8 * i, 8);
    word ^= wide_mask;
    std::memcpy(out + 8 * i, &word, 8);
  }
  for (std::size_t i = 8 * words; i < bytes.size(); ++i) out[i] = static_cast<char>(in[i] ^ pattern[i % 8]);
  return out + bytes.size();
}

void write_frame(net::Buffer& output, const Message& message, const std::optional<Mask>& mask) {
  char* out = output.prepare(kLargestFrameHead + message.payload.size());
  out = put_frame_head(out, message.opcode, /*is_final=*/true, message.payload.size(), mask);
  output.commit(mask ? put_masked(out, message.payload, *mask, 0) : put(out, message.payload));
}

}  // namespace hello::http::ws
