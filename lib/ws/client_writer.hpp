#pragma once

#include <string>
#include <vector>

#include "base/random.hpp"
#include "http/h1/ring.hpp"
#include "net/transport.hpp"
#include "ws/client_settings.hpp"

namespace hello::http::ws {

/// Writes a client's messages as masked frames, as fast as the server reads, so that a message of any size
/// takes constant memory. Control frames go between the frames.
class ClientWriter {
 public:
  ClientWriter(net::Transport& transport, const ClientSettings& settings);

  void add(Call& call) { queue_.push_back(&call); }
  /// Replaces a frame of the same kind that is still waiting, so a flood of pings takes no memory.
  void add_control(const Message& frame);

  /// Writes until a message is complete, and returns its call. Null if there is no more to write, or no room.
  Call* write_message();

  /// Writes a Close at once, unless a frame is half written, so that nothing else can follow.
  void write_close(const Close& why);

  bool has_begun_message() const { return frame_end_ > 0; }
  /// Removes and returns the calls that are not written whole. Nothing but a Close may be written afterwards.
  std::vector<Call*> take_unwritten();

 private:
  Mask next_mask();
  void write_controls();
  void begin_frame(std::uint64_t message_size);

  struct Control {
    Opcode opcode;
    std::string payload;
  };

  net::Transport& transport_;
  const ClientSettings& settings_;
  Random random_;
  Ring<Call*> queue_;  ///< Oldest first.
  std::vector<Control> controls_;
  // Offsets into the oldest message.
  std::uint64_t written_ = 0;
  std::uint64_t frame_start_ = 0;
  std::uint64_t frame_end_ = 0;
  Mask mask_{};
};

}  // namespace hello::http::ws
