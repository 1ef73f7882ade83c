#pragma once

#include <deque>
#include <string>

#include "engine/workload.hpp"
#include "workloads/journey/player.hpp"

namespace hello::load::journey {

/// Makes a user of the engine out of a player. If it goes before its teardown, its thread keeps it.
std::unique_ptr<User> seat(JourneyThread& thread, std::unique_ptr<Player> player);

// The parts that are played outside the figures, each in a short run of its own on the journey's channels.

struct Chore {
  std::string failure;  ///< What went wrong first, or empty.
  std::uint64_t requests = 0;
};

/// Has `player` play `before` or `after`.
Chore play_alone(Journey& journey, const Workload::Traits& traits, Player& player, Part part);

/// Plays the teardown of every user that the end of a run, or of its stay, kept from it.
Chore tear_down(Journey& journey, const Workload::Traits& traits, std::deque<JourneyThread>& threads);

}  // namespace hello::load::journey
