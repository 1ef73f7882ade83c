#pragma once

#include "http/server/exchange.hpp"
#include "server/faults.hpp"

namespace hello::server {

/// How a body that is already known is sent piece by piece.
struct Dribble {
  std::uint64_t pieces = 1;
  std::uint64_t piece_size = 0;  ///< Of all but the last, which has the rest. 0 makes each line a piece.
  Duration duration{};           ///< Each piece has an equal share of it.
  bool waits_first = true;       ///< A piece leaves at the end of its share, and otherwise at the start.
  bool declares_size = false;    ///< The response has a Content-Length, in place of chunks.
};

/// Sends the exchange's response as `dribble` says, in place of `respond`. A response that gets one of
/// `faults` is sent whole, so that the fault looks as it does on any other route.
void respond_slowly(http::Exchange& exchange, const Dribble& dribble, net::EventLoop& loop,
                    FaultInjector& faults);

}  // namespace hello::server
