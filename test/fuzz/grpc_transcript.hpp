#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "grpc/framing.hpp"

namespace hello::http::grpc {

inline constexpr std::size_t kTranscriptLimit = 300;

/// The messages of a body that arrives `step` bytes at a time, and then its error if it has one.
inline std::vector<std::string> transcript(std::string_view body, std::size_t step) {
  std::vector<std::string> found;
  MessageReader reader(kTranscriptLimit);
  for (std::size_t at = 0; at < body.size(); at += step) {
    // A copy, so that AddressSanitizer notices a reader that keeps a view of an earlier piece.
    const std::string copy(body.substr(at, step));
    for (std::string_view piece = copy; const auto message = reader.next(piece);)
      found.emplace_back(*message);
  }
  if (const auto error = reader.error_at_end()) found.push_back("error: " + error->text);
  return found;
}

}  // namespace hello::http::grpc
