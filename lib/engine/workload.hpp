#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/settings.hpp"
#include "engine/user.hpp"
#include "http/client/target.hpp"
#include "results/result.hpp"

namespace hello::load {

/// A kind of traffic, which makes the users that send it. All threads share it, and it outlives its users.
class Workload {
 public:
  enum class Steps {
    kFew,         ///< Those of `step_names`, if any. Each gets its own histograms.
    kMany,        ///< Those of `step_names`, too many for that. No two have the same name.
    kNamedInRun,  ///< Users name them in `Operation::step_name`.
  };

  /// What the engine and the result need to know of it. It does not change during a run.
  struct Traits {
    stats::Figures figures;
    /// The servers that users may reach besides the target, or the same one over another protocol. The target
    /// is channel 0, and the first of these is channel 1.
    std::vector<http::ClientSettings> other_channels;
    bool checks_body = false;
    bool decodes_body = false;
    std::shared_ptr<const Timetable> timetable;  ///< If set, it is the run's pace.

    Steps steps = Steps::kFew;
    bool has_fixed_steps = true;        ///< Every shard has the same, and lists them all.
    bool names_figures_in_run = false;  ///< There may be more than `figures`.
    bool runs_slow_code = false;        ///< Its users tell their loop how long they compute.
    bool sends_many_in_turn = false;    ///< So a count or a rate of turns does not bound the requests.
    bool has_setup = false;
    std::size_t setup_steps = 0;  ///< The first so many, which each user sends only at its start.
    bool has_rounds = false;      ///< Users send all the other steps in order.
    Duration longest_think{};     ///< The longest mean pause after a step.

    stats::Config settings;  ///< What it settled by itself, such as an encoding that it discovered.
  };

  /// No other user of the job has the same `index`, in any thread or shard. Threads count from 0 in each
  /// process.
  struct UserPlace {
    std::uint64_t index = 0;
    std::uint32_t thread = 0;
  };

  virtual ~Workload() = default;

  /// Called once, before any run. It may ask the server, and may block. Throws a UsageError or a StartError.
  virtual void get_ready(const http::Target& /*target*/) {}
  /// Called before each run. It may raise `in_flight`.
  virtual void begin_run(LoadSettings& /*settings*/) {}
  virtual std::unique_ptr<User> make_user(UserPlace place) const = 0;
  virtual http::Target target_of_thread(std::uint32_t /*thread*/, const http::Target& target) const {
    return target;
  }
  virtual std::vector<std::string> step_names() const { return {}; }
  /// The names that a limit may give. Nothing if only the run can tell.
  virtual std::optional<std::vector<std::string>> possible_steps() const {
    return traits.steps == Steps::kNamedInRun ? std::nullopt : std::optional(step_names());
  }
  /// Adds what its users met in the run that the figures do not show. The next run starts afresh.
  virtual void end_run(stats::Result& /*result*/) {}
  /// Called once, with the result of the last run, before that is judged.
  virtual void conclude(stats::Result& /*result*/) {}

  Traits traits;
};

inline bool counts_rounds(const Workload& workload, const LoadSettings& settings) {
  return settings.has_own_users() || workload.traits.has_rounds;
}

/// The workload's come first, so that their indexes hold.
inline stats::Figures figures_of(const Workload& workload, const LoadSettings& settings) {
  stats::Figures figures = workload.traits.figures;
  if (counts_rounds(workload, settings)) figures.push_back({"round", "Round"});
  return figures;
}

/// Users of one workload, with their own pace and their own result. All of it outlives the run.
struct Group {
  const LoadSettings& settings;
  const http::Target& target;
  const Workload& workload;
};

}  // namespace hello::load
