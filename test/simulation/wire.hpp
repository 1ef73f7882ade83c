#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace hello::simulation {

/// The server's side of one version of HTTP, as far as the model needs it. It shares no code with the
/// product, so that a fault there cannot cancel itself out. A function that returns a string returns bytes to
/// send.
class Wire {
 public:
  struct Request {
    std::uint32_t stream = 0;
    std::uint64_t number = 0;  ///< From the target, which is `/NUMBER`.
    std::size_t body_size = 0;
    bool asks_to_close = false;
  };

  virtual ~Wire() = default;

  /// Returns the requests that `bytes` complete.
  virtual std::vector<Request> read(std::string_view bytes) = 0;

  virtual std::string head(std::uint32_t stream, int status, std::size_t body_size, bool closes) const = 0;
  virtual std::string body(std::uint32_t stream, std::size_t size) const = 0;
};

std::unique_ptr<Wire> make_wire(bool http2);

// Frames that HTTP/1.1 has no match for.
std::string settings_frames(std::uint32_t most_streams);
std::string goaway_frame(std::uint32_t last_stream);
std::string reset_frame(std::uint32_t stream);

}  // namespace hello::simulation
