#include <cstdint>
#include <cstdlib>
#include <tuple>

#include "workloads/chat/chat_reader.hpp"

using namespace hello::load;

namespace {

/// All that a reader makes of a stream that comes in pieces of `piece_size`.
auto outcome(EventReader& reader, std::string_view stream, std::size_t piece_size) {
  reader.reset();
  std::uint64_t messages = 0;
  std::uint64_t with_text = 0;
  bool is_broken = false;
  for (std::size_t at = 0; at < stream.size() && !is_broken; at += piece_size) {
    const StreamReader::Found found = reader.read(stream.substr(at, piece_size));
    messages += found.messages;
    with_text += found.with_text;
    is_broken = found.is_broken;
  }
  if (with_text > messages || (is_broken && !reader.fault(/*has_ended=*/false))) std::abort();
  const CheckFailure fault = reader.fault(/*has_ended=*/true).value_or(CheckFailure());
  const auto* chat = dynamic_cast<const ChatReader*>(&reader);
  return std::tuple(messages, with_text, is_broken, fault.cause, fault.mismatch.got,
                    chat != nullptr ? chat->tokens() : std::nullopt);
}

}  // namespace

/// Where the pieces of a stream end must make no difference.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view stream(reinterpret_cast<const char*>(data), size);
  const Expectation any_text;
  EventReader events(std::nullopt);
  EventReader counted_events(3);
  ChatReader chat(std::nullopt, any_text);
  for (EventReader* reader : std::initializer_list<EventReader*>{&events, &counted_events, &chat}) {
    const auto whole = outcome(*reader, stream, size);
    if (outcome(*reader, stream, 1) != whole || outcome(*reader, stream, 7) != whole) std::abort();
  }
  return 0;
}
