#pragma once

#include <string>
#include <string_view>

#include "engine/ledger/recorder.hpp"

namespace hello::load {

/// What a response says of how it was made: its id in the server's log, and its `Server-Timing`.
struct ResponseClues {
  /// A test that is cheap enough for every field of every response.
  static bool may_be_in(std::string_view name) {
    const char last = name.size() < 6 ? ' ' : static_cast<char>(name.back() | ' ');
    return last == 'd' || (last == 'g' && name.size() == kServerTiming.size()) ||
           (last == 'y' && name.size() == 6);
  }
  void on_field(std::string_view name, std::string_view value);

  /// Records the server's times. Those of a request that failed can break a limit, but never help to meet
  /// one.
  void record_timings(Recorder& recorder, bool is_valid) const;

  static constexpr std::string_view kServerTiming = "server-timing";
  static constexpr std::size_t kMostNames = 50;

  std::string id;
  std::string server_timing;
};

}  // namespace hello::load
