#pragma once

#include "engine/workload.hpp"
#include "evidence.hpp"
#include "simulation/simulation.hpp"

namespace hello::simulation::users {

/// Says which turn a request belongs to. It travels in a header, or as a WebSocket's message.
struct Tag {
  static constexpr std::string_view kHeader = "X-Turn";

  static Tag parse(std::string_view text);
  std::string text() const;

  std::size_t group = 0;
  std::size_t visit = 0;
  std::size_t turn = 0;
};

/// A real workload whose users write down when they come, send and go, and tag their requests.
class WitnessedWorkload final : public load::Workload {
 public:
  WitnessedWorkload(const load::Workload& real, const net::Simulation& simulation, Trial& trial,
                    std::size_t group, std::uint32_t shard)
      : real_(real), simulation_(simulation), trial_(trial), group_(group), shard_(shard) {
    traits = real.traits;
  }

  std::unique_ptr<load::User> make_user(UserPlace place) const override;
  std::vector<std::string> step_names() const override { return real_.step_names(); }

 private:
  const load::Workload& real_;
  const net::Simulation& simulation_;
  Trial& trial_;
  const std::size_t group_;
  const std::uint32_t shard_;
};

}  // namespace hello::simulation::users
