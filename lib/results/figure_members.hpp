#pragma once

#include <vector>

#include "results/figure.hpp"

namespace hello::stats {

/// A figure that has a member of its own in result format 1, besides its entry in `figures`. Results that
/// have no `figures` are read from these.
struct FigureMember {
  Figure figure;
  // Where a count stands. A time stands in `NAME_ms`, and in `histograms`.
  std::string object;
  std::string member;
};

inline const std::vector<FigureMember>& figure_members() {
  constexpr auto kCount = Figure::Kind::kCount;
  static const std::vector<FigureMember> kMembers{
      {{"round", "Round"}},
      {{.name = "messages",
        .label = "Messages",
        .kind = kCount,
        .unit = "received",
        .rate_name = "message_rate",
        .is_by_second = true},
       "messages",
       "received"},
      {{"first_message", "First message"}},
      {{"gap", "Gap"}},
      {{"tokens", "Tokens", kCount, "written", "token_rate"}, "tokens", "output"},
      {{"counted_as_events", "Tokens", kCount, "of them counted as events, since the server sent no usage"},
       "tokens",
       "counted_as_events"},
      {{"first_token", "First token"}},
      {{"per_token", "Per token"}},
  };
  return kMembers;
}

}  // namespace hello::stats
