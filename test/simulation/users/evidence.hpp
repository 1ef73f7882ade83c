#pragma once

#include <deque>
#include <vector>

#include "job.hpp"
#include "results/result.hpp"

namespace hello::simulation::users {

/// What the server can write in answer to a request.
enum class Piece {
  // Each of these is a whole response.
  kReply,
  kNotYet,
  kRedirect,
  kError,
  // The parts of a stream.
  kHead,
  kErrorHead,
  kErrorText,
  kKeepAlive,
  kMessage,  ///< In a chat, one without text.
  kText,
  kLastMessage,
  kEnd,
  /// The server breaks off the response, or closes the WebSocket.
  kBreak,
};

struct Write {
  TimePoint arrival;  ///< At the client, if that is still listening.
  Piece piece;
};

/// One request, as its user and the server saw it.
struct Turn {
  std::size_t step = 0;
  TimePoint ready;  ///< When the user asked for it.
  TimePoint sent;
  TimePoint due;               ///< As the engine says. `add_pace` tests that.
  TimePoint noticed = kNever;  ///< When the user was told that it had ended, if it was.
  TimePoint read_at = kNever;  ///< By the server.
  std::vector<Write> writes;
};

/// One user's stay.
struct Visit {
  std::size_t group = 0;
  std::uint32_t shard = 0;
  std::uint64_t index = 0;
  TimePoint arrived;
  TimePoint left = kNever;           ///< For one that stayed to the end, some time after that.
  TimePoint waiting_since = kNever;  ///< For a turn that it never got.
  std::vector<Turn> turns;
};

/// What one group did in all shards, and what the generator made of it.
struct Evidence {
  std::deque<Visit> visits;
  std::vector<TimePoint> refusals;  ///< When the refusal of a WebSocket reached the client.
  std::uint64_t sockets_accepted = 0;
  stats::Result result;
};

struct Trial {
  Job job;
  TimePoint start = kNever;  ///< Of the warm-up, or else of the window.
  Span window;               ///< It has no end in a run that a count ends.
  Span freeze;
  TimePoint finish;
  std::vector<Evidence> groups;
};

/// Runs every shard of the job on a driven clock, and merges their results.
Trial play(const Job& job);

}  // namespace hello::simulation::users
