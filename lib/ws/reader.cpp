#include "ws/reader.hpp"

#include <utility>

#include "base/text.hpp"

namespace hello::http::ws {
namespace {

bool is_control(Opcode opcode) {
  return opcode >= Opcode::kClose;
}

bool is_defined(Opcode opcode) {
  return opcode <= Opcode::kBinary || (opcode >= Opcode::kClose && opcode <= Opcode::kPong);
}

bool may_be_sent(CloseCode code) {
  const auto number = static_cast<unsigned>(code);
  return (number >= 1000 && number <= 1003) || (number >= 1007 && number <= 1014) ||
         (number >= 3000 && number <= 4999);
}

std::string_view take(std::string_view& input, std::uint64_t most) {
  const std::string_view taken = input.substr(0, most);
  input.remove_prefix(taken.size());
  return taken;
}

}  // namespace

std::optional<Message> Reader::read(std::string_view& input) {
  if (!in_message()) gathered_.clear();
  control_.clear();
  while (!input.empty() && !error_) {
    if (frame_bytes_left() == 0) {
      const std::optional<Head> head = parse_head(input);
      if (!head || !accepts(*head)) break;
      if (is_control(head->opcode)) return read_control_frame(*head, input);
      input.remove_prefix(head->size);
      if (!in_message()) message_opcode_ = head->opcode;
      // A message that is here whole and has no mask needs no copy.
      if (sender_ == Sender::kServer && head->is_final && gathered_.empty() &&
          input.size() >= head->payload_size) {
        return end_message(take(input, head->payload_size));
      }
      frame_size_ = head->payload_size;
      frame_received_ = 0;
      frame_is_final_ = head->is_final;
      mask_ = head->mask;
    }
    gather(input);
    if (frame_bytes_left() == 0 && frame_is_final_) return end_message(gathered_.view());
  }
  return std::nullopt;
}

std::optional<Reader::Head> Reader::parse_head(std::string_view input) {
  if (input.size() < 2) return std::nullopt;
  const auto byte = [input](std::size_t index) -> unsigned {
    return static_cast<unsigned char>(input[index]);
  };
  Head head{.opcode = static_cast<Opcode>(byte(0) & 0x0f),
            .is_final = (byte(0) & 0x80) != 0,
            .size = 2,
            .payload_size = byte(1) & 0x7f,
            .mask = {}};
  const bool is_masked = (byte(1) & 0x80) != 0;
  if ((byte(0) & 0x70) != 0)
    return fail(CloseCode::kProtocolError, "a frame has a reserved bit set, but no extension was agreed");
  if (!is_defined(head.opcode)) return fail(CloseCode::kProtocolError, "a frame has an unknown opcode");
  if (is_masked != (sender_ == Sender::kClient)) {
    return fail(CloseCode::kProtocolError,
                is_masked ? "a frame from the server is masked" : "a frame from the client is not masked");
  }

  const std::size_t length_bytes = head.payload_size < 126 ? 0 : head.payload_size == 126 ? 2 : 8;
  head.size += length_bytes + (is_masked ? head.mask.size() : 0);
  if (input.size() < head.size) return std::nullopt;
  if (is_masked) std::memcpy(head.mask.data(), input.data() + 2 + length_bytes, head.mask.size());
  if (length_bytes == 0) return head;

  head.payload_size = 0;
  for (std::size_t i = 0; i < length_bytes; ++i) head.payload_size = head.payload_size << 8 | byte(2 + i);
  if (head.payload_size < (length_bytes == 2 ? 126U : UINT16_MAX + 1U))
    return fail(CloseCode::kProtocolError, "a frame's length is not in its shortest form");
  if (head.payload_size > INT64_MAX)
    return fail(CloseCode::kProtocolError, "a frame's length has its highest bit set");
  return head;
}

/// Whether such a frame may come now.
bool Reader::accepts(const Head& head) {
  if (is_control(head.opcode)) {
    if (!head.is_final) {
      fail(CloseCode::kProtocolError, "a control frame is fragmented");
    } else if (head.payload_size > kLargestControlPayload) {
      fail(CloseCode::kProtocolError, "a control frame holds more than 125 bytes");
    }
  } else if (in_message() != (head.opcode == Opcode::kContinuation)) {
    fail(CloseCode::kProtocolError, in_message() ? "a message begins before the one before it has ended"
                                                 : "a continuation frame continues no message");
  } else if (head.payload_size > largest_message_ - gathered_.size()) {
    fail(CloseCode::kTooBig, "a message is over the limit");
  }
  return !error_;
}

std::optional<Message> Reader::read_control_frame(const Head& head, std::string_view& input) {
  if (input.size() < head.size + head.payload_size) return std::nullopt;
  input.remove_prefix(head.size);
  control_.commit(
      put_masked(control_.prepare(kLargestControlPayload), take(input, head.payload_size), head.mask, 0));
  const std::string_view payload = control_.view();
  if (head.opcode == Opcode::kClose && !payload.empty()) {
    const Close close = Close::from_payload(payload);
    if (!may_be_sent(close.code)) return fail(CloseCode::kProtocolError, "a Close frame has no valid code");
    if (!is_utf8(close.reason)) return fail(CloseCode::kInvalidData, "a Close frame's reason is not UTF-8");
  }
  return Message{head.opcode, payload};
}

void Reader::gather(std::string_view& input) {
  // Room is made only for bytes that have come, so a peer cannot claim memory by declaring a length.
  const std::string_view piece = take(input, frame_bytes_left());
  if (piece.empty()) return;
  gathered_.commit(put_masked(gathered_.prepare(piece.size()), piece, mask_, frame_received_));
  frame_received_ += piece.size();
}

std::optional<Message> Reader::end_message(std::string_view payload) {
  const Opcode opcode = std::exchange(message_opcode_, Opcode::kContinuation);
  if (opcode == Opcode::kText && !is_utf8(payload))
    return fail(CloseCode::kInvalidData, "a text message is not UTF-8");
  return Message{opcode, payload};
}

std::nullopt_t Reader::fail(CloseCode code, const char* reason) {
  error_ = Close{code, reason};
  return std::nullopt;
}

}  // namespace hello::http::ws
