// HTTP/1 framing in both directions: however the bytes are split, the same messages come out.

#include <cstdlib>

#include "http1_transcript.hpp"

namespace {

using namespace hello::http;

bool reads_alike(Http1Parser::Reads reads, const std::string& bytes, std::size_t step) {
  std::vector<std::string> pieces;
  for (std::size_t at = 0; at < bytes.size(); at += step) pieces.push_back(bytes.substr(at, step));
  return transcript(reads, {bytes}) == transcript(reads, pieces);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  // Beast may notice a fault only at the header's limit, so blank lines let both readings get that far. A
  // body can use some of them up, and then there are more.
  const std::string blanks(kTranscriptLimit + 2, '\n');
  const std::string bytes = std::string(data + 1, data + size) + blanks;
  const std::size_t step = data[0] % 64 + 1;
  for (const auto reads : {Http1Parser::Reads::kRequests, Http1Parser::Reads::kResponses}) {
    if (!reads_alike(reads, bytes, step) && !reads_alike(reads, bytes + blanks, step)) std::abort();
  }
  return 0;
}
