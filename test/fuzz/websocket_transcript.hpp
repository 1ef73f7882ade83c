#pragma once

#include <string>
#include <vector>

#include "ws/reader.hpp"

namespace hello::http::ws {

inline constexpr std::uint64_t kTranscriptLimit = 70'000;

/// What a `Reader` makes of `bytes` that arrive `step` at a time: `OPCODE:PAYLOAD` for each message or
/// control frame, and then `error CODE: REASON` if there is one.
inline std::vector<std::string> transcript(Reader::Sender sender, std::string_view bytes, std::size_t step) {
  net::BufferPool pool;
  Reader reader(sender, pool, kTranscriptLimit);
  std::vector<std::string> lines;
  std::string unused;
  for (std::size_t at = 0; at < bytes.size() && !reader.error(); at += step) {
    unused += bytes.substr(at, step);
    std::string_view input = unused;
    while (const std::optional<Message> message = reader.read(input))
      lines.push_back(std::to_string(static_cast<int>(message->opcode)).append(":").append(message->payload));
    unused.erase(0, unused.size() - input.size());
  }
  if (const std::optional<Close>& error = reader.error())
    lines.push_back("error " +
                    std::to_string(static_cast<int>(error->code)).append(": ").append(error->reason));
  return lines;
}

}  // namespace hello::http::ws
