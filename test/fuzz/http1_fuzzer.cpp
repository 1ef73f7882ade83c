// HTTP/1 framing in both directions: however the bytes are split, the same messages come out.

#include <cstdlib>

#include "http1_transcript.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using hello::http::Http1Parser;
  if (size == 0) return 0;
  // Beast may notice a fault only once a header has ended, so the blank lines let both readings get that far.
  const std::string bytes =
      std::string(data + 1, data + size) + std::string(hello::http::kTranscriptLimit + 2, '\n');
  const std::size_t step = data[0] % 64 + 1;
  std::vector<std::string> pieces;
  for (std::size_t at = 0; at < bytes.size(); at += step) pieces.push_back(bytes.substr(at, step));
  for (const auto reads : {Http1Parser::Reads::kRequests, Http1Parser::Reads::kResponses}) {
    if (hello::http::transcript(reads, {bytes}) != hello::http::transcript(reads, pieces)) std::abort();
  }
  return 0;
}
