#include "judge/shortfalls.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "base/units.hpp"

namespace hello::stats {
namespace {

/// On a link that is this full, TCP itself starves some connections.
constexpr double kFullLink = 0.8;

bool link_was_full(const std::optional<Link>& link) {
  return link && std::max(link->sent_mbps, link->received_mbps) >= kFullLink * link->capacity_mbps();
}

}  // namespace

std::vector<Shortfall> shortfalls(const Result& result) {
  std::vector<Shortfall> found;
  const auto add = [&](Shortfall::Of of, std::uint64_t part, std::uint64_t whole, std::string_view what) {
    if (part == 0 || whole == 0) return;
    found.push_back({of, static_cast<double>(part) / static_cast<double>(whole),
                     fmt::format("{} of {} {}", format_count(part), format_count(whole), what)});
  };
  if (const auto& users = result.users)
    add(Shortfall::Of::kUsers, users->stuck_in_setup, users->started, "users never got through setup");
  if (const auto& rounds = result.rounds) {
    add(Shortfall::Of::kRounds, rounds->stopped_short, rounds->completed + rounds->failed,
        "rounds were stopped short by a failure");
    add(Shortfall::Of::kChecks, rounds->late_failures,
        std::max(rounds->late_failures, rounds->completed + rounds->failed), "rounds failed a check");
  }
  if (!link_was_full(result.link)) {
    add(Shortfall::Of::kConnections, result.connections.starved, result.connections.asked,
        "connections waited in vain");
  }
  return found;
}

}  // namespace hello::stats
