// WebSocket in both directions: however the bytes are split, the same messages come out; any payload that is
// written reads back unchanged; and no answer to the handshake passes without the key's digest.

#include <cstdlib>

#include "websocket_transcript.hpp"
#include "ws/handshake.hpp"

namespace {

using namespace hello;
using namespace hello::http::ws;

bool reads_back(const std::string& payload, const std::optional<Mask>& mask, std::size_t step) {
  net::BufferPool pool;
  net::Buffer frame(pool);
  write_frame(frame, {Opcode::kBinary, payload}, mask);
  return transcript(mask ? Reader::Sender::kClient : Reader::Sender::kServer, frame.view(), step) ==
         std::vector{"2:" + payload};
}

bool opens(std::string_view answer) {
  net::BufferPool pool;
  net::Buffer output(pool);
  const http::ClientRequest request;
  return ClientHandshake(request, output).read(answer);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 2 || size > kTranscriptLimit) return 0;
  const std::string bytes(data + 1, data + size);
  const std::size_t step = data[0] % 64 + 1;
  for (const auto sender : {Reader::Sender::kClient, Reader::Sender::kServer}) {
    if (transcript(sender, bytes, bytes.size()) != transcript(sender, bytes, step)) std::abort();
  }
  const Mask mask{bytes.front(), bytes.back(), 'a', 'b'};
  if (!reads_back(bytes, mask, step) || !reads_back(bytes, std::nullopt, step)) std::abort();
  if (opens(bytes) || opens("HTTP/1.1 101 \r\nUpgrade: websocket\r\nConnection: upgrade\r\n" + bytes))
    std::abort();
  return 0;
}
