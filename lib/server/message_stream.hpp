#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "server/routes.hpp"

namespace hello::server {

/// What a streaming route knows of one response: how its messages are written.
class MessageSource {
 public:
  virtual ~MessageSource() = default;

  /// Appends the message with this index, counted from 0, and its framing. The message should show its
  /// index, or a client cannot tell that one was dropped, doubled or reordered.
  virtual void append(std::uint64_t index, std::string& out) = 0;

  /// Ends the response after the last message.
  virtual void finish(http::Exchange& exchange) { exchange.finish({}); }

  /// Spoils what `append` wrote, for `--fault=corrupt`. False if it does not.
  virtual bool corrupt(std::string& /*message*/) { return false; }
};

struct Pace {
  std::optional<std::uint64_t> count;  ///< Empty for a stream that goes on until the peer or server ends it.
  Duration interval{};                 ///< From one message to the next.
};

/// Answers with the head of `exchange.response()` after its delay, and then with the source's messages, the
/// first at once. While the peer is behind, nothing more is written. `context` must outlive the exchange.
///
/// A stream gets at most one fault, so each that is counted here fails exactly one of a client's requests.
/// `drop` and `reorder` spare the first and last message, whose loss the numbers would not show.
void stream_messages(http::Exchange& exchange, const RouteContext& context, const Pace& pace,
                     std::unique_ptr<MessageSource> source);

}  // namespace hello::server
