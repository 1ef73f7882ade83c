#pragma once

#include <cstdint>

#include "base/clock.hpp"

namespace hello::http {

/// What a connection is waiting for.
struct Activity {
  enum class Phase {
    kHeader,     ///< The rest of a handshake or of a request's header.
    kBody,       ///< More of a request's body.
    kWrite,      ///< The peer, to read.
    kWorking,    ///< Ourselves: a lag or a sink.
    kAbandoned,  ///< Ourselves, for a peer that has stopped sending and may be gone.
    kIdle,       ///< The next request.
    kLinger,     ///< The peer, to close in its turn.
  };

  Phase phase = Phase::kHeader;
  std::uint64_t request = 0;  ///< Tells requests apart, so that each starts the phase anew.
  std::uint64_t bytes = 0;    ///< Grows as a body, a write or a linger makes progress.
};

/// Decides when a connection has waited too long, from occasional looks at it, so that requests pay nothing
/// for it.
class Deadline {
 public:
  /// A peer that keeps sending or reading more slowly than this, on average, is disconnected.
  static constexpr double kSlowestBytesPerSecond = 128;
  /// A lingering peer that is silent for this long has stopped sending, and closing will not destroy its
  /// answer.
  static constexpr Duration kLingerSilence = std::chrono::seconds(2);

  Deadline(Duration header_timeout, Duration idle_timeout)
      : header_timeout_(header_timeout), idle_timeout_(idle_timeout) {}

  bool expired(const Activity& activity, TimePoint now);

 private:
  Duration header_timeout_;
  Duration idle_timeout_;
  Activity last_;
  TimePoint began_ = kNever;
  TimePoint expiry_;
};

}  // namespace hello::http
