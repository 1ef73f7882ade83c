#include "ws/client_writer.hpp"

#include <openssl/rand.h>

#include <bit>

namespace hello::http::ws {
namespace {

std::uint64_t unpredictable_seed() {
  std::array<unsigned char, 8> bytes{};
  RAND_bytes(bytes.data(), sizeof bytes);
  return std::bit_cast<std::uint64_t>(bytes);
}

}  // namespace

ClientWriter::ClientWriter(net::Transport& transport, const ClientSettings& settings)
    : transport_(transport), settings_(settings), random_(unpredictable_seed()) {}

Mask ClientWriter::next_mask() {
  return std::bit_cast<Mask>(static_cast<std::uint32_t>(random_.next()));
}

void ClientWriter::add_control(const Message& frame) {
  const bool has_room = !transport_.congested() && written_ == frame_end_;
  std::erase_if(controls_, [&](const Control& waiting) { return waiting.opcode == frame.opcode; });
  if (has_room) return write_frame(transport_.output(), frame, next_mask());
  controls_.push_back({frame.opcode, std::string(frame.payload)});
}

void ClientWriter::write_controls() {
  for (const Control& control : controls_)
    write_frame(transport_.output(), {control.opcode, control.payload}, next_mask());
  controls_.clear();
}

void ClientWriter::begin_frame(std::uint64_t message_size) {
  frame_start_ = written_;
  frame_end_ = written_ + std::min(message_size - written_, settings_.fragment_size);
  mask_ = next_mask();
  net::Buffer& output = transport_.output();
  output.commit(put_frame_head(output.prepare(kLargestFrameHead),
                               written_ == 0 ? settings_.message_type : Opcode::kContinuation,
                               frame_end_ == message_size, frame_end_ - frame_start_, mask_));
}

Call* ClientWriter::write_message() {
  net::Buffer& output = transport_.output();
  while (!transport_.congested()) {
    const bool between_frames = written_ == frame_end_;
    if (between_frames && !controls_.empty()) write_controls();
    if (queue_.empty()) break;
    Call* call = queue_.front();
    const Body& body = call->request().body;
    if (between_frames) begin_frame(body.size());
    const std::string_view piece = body.piece(written_).substr(
        0, std::min<std::uint64_t>(frame_end_ - written_, net::Transport::kFullOutput));
    output.commit(put_masked(output.prepare(piece.size()), piece, mask_, written_ - frame_start_));
    written_ += piece.size();
    if (output.size() >= net::Transport::kFullOutput) transport_.flush();
    if (written_ == body.size()) {
      written_ = frame_end_ = 0;
      queue_.pop_front();
      return call;
    }
  }
  return nullptr;
}

void ClientWriter::write_close(const Close& why) {
  if (written_ != frame_end_) return;
  controls_.clear();
  write_frame(transport_.output(), {Opcode::kClose, why.payload()}, next_mask());
  transport_.flush();
}

std::vector<Call*> ClientWriter::take_unwritten() {
  std::vector<Call*> calls;
  for (; !queue_.empty(); queue_.pop_front()) calls.push_back(queue_.front());
  return calls;
}

}  // namespace hello::http::ws
