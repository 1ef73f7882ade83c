#include "http/h2/closed_streams.hpp"

#include <nghttp2/nghttp2.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace hello::http {
namespace {

/// Only a flood of streams that will be refused leaves more than this open.
constexpr std::size_t kMostTracked = 2048;

}  // namespace

std::optional<ClosedStreamCheck::Violation> ClosedStreamCheck::scan(std::string_view bytes) {
  std::size_t start = std::exchange(bytes_to_skip_, 0);
  while (start < bytes.size()) {
    const std::size_t taken = std::min(kFrameHeaderSize - header_filled_, bytes.size() - start);
    std::memcpy(header_.data() + header_filled_, bytes.data() + start, taken);
    header_filled_ += taken;
    if (header_filled_ < kFrameHeaderSize) return std::nullopt;
    header_filled_ = 0;
    const std::int32_t id = (header_[5] & 0x7f) << 24 | header_[6] << 16 | header_[7] << 8 | header_[8];
    if (const std::uint32_t code = check_frame(header_[3], header_[4], id)) return Violation{start, code};
    start += taken + static_cast<std::size_t>(header_[0] << 16 | header_[1] << 8 | header_[2]);
  }
  bytes_to_skip_ = start - bytes.size();
  return std::nullopt;
}

std::uint32_t ClosedStreamCheck::check_frame(std::uint8_t type, std::uint8_t flags, std::int32_t id) {
  const bool has_fields = type == NGHTTP2_HEADERS || type == NGHTTP2_CONTINUATION;
  const bool was_in_field_block =
      std::exchange(in_field_block_, has_fields && (flags & NGHTTP2_FLAG_END_HEADERS) == 0);
  // nghttp2 judges frames inside a field block, and those on streams that a client cannot have opened.
  if (was_in_field_block || id % 2 == 0) return 0;
  if (type == NGHTTP2_RST_STREAM) forget(id);
  if (type != NGHTTP2_HEADERS && type != NGHTTP2_DATA) return 0;

  const bool ends_stream = (flags & NGHTTP2_FLAG_END_STREAM) != 0;
  if (id > highest_opened_) {
    if (type == NGHTTP2_DATA) return 0;
    if (id - 2 > std::exchange(highest_opened_, id)) highest_skipped_ = id - 2;
    if (ends_stream) return 0;
    if (sending_.size() < kMostTracked) {
      sending_.push_back(id);
    } else {
      highest_excused_ = id;
    }
  } else if (std::ranges::binary_search(sending_, id)) {
    if (ends_stream) forget(id);
  } else if (id > highest_excused_) {
    return type == NGHTTP2_HEADERS && id <= highest_skipped_ ? NGHTTP2_PROTOCOL_ERROR : NGHTTP2_STREAM_CLOSED;
  }
  return 0;
}

void ClosedStreamCheck::on_reset_sent(std::int32_t id) {
  forget(id);
  highest_excused_ = std::max(highest_excused_, id);
}

void ClosedStreamCheck::forget(std::int32_t id) {
  const auto found = std::ranges::lower_bound(sending_, id);
  if (found != sending_.end() && *found == id) sending_.erase(found);
}

}  // namespace hello::http
