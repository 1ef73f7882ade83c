#pragma once

#include "support/hello_server.hpp"

namespace hello::e2e {

/// Writes requests by hand in either version of HTTP, so that one test of a misbehaving client serves for
/// both.
class HandClient {
 public:
  HandClient(const HelloServer& server, Protocol protocol);

  /// The bytes of a request's header, for the test to send as it likes.
  std::string header(const std::string& method, const std::string& target, std::size_t body_size = 0);
  /// The bytes of a piece of the latest request's body.
  std::string body(std::string_view piece, bool is_last = false) const;

  /// Reads up to the end of the next response, and returns its body. Empty if the connection ends first.
  std::string read_body();

  RawSocket socket;

 private:
  bool http2_;
  std::uint32_t stream_ = 0;
};

/// Resident memory in MiB: `VmRSS` for now, `VmHWM` for the peak. Always 0 under a sanitizer, whose own
/// memory would drown the program's.
double memory_mib(Process& process, const std::string& field);

}  // namespace hello::e2e
