// A fixed or a changing number of users. User i of the job is there while the number is above i, so threads
// and shards need not talk, and a user that comes back has its row of data again.

#include <cmath>

#include "engine/users/population.hpp"

namespace hello::load {
namespace {

using namespace std::chrono_literals;

/// Users that start over one pause send at their steady rate from the first moment, and never in step. Those
/// that do not think start over a time that is too short to lower the rate much.
Duration time_to_start(const Population::Context& context) {
  if (context.settings.is_scheduled()) return {};  // The schedule spreads them.
  const RunSettings& settings = context.run;
  const Duration pause = context.workload.traits.longest_think;
  const std::optional<Duration> length =
      context.settings.duration ? context.settings.duration : settings.duration;
  if (!length) return std::max<Duration>(pause, 10ms);
  const Duration warmup = context.phases.has_warmup() ? settings.warmup : 0s;
  const Duration least = std::min<Duration>(1s, std::max(warmup, *length / 50));
  return std::min(std::max(pause, least), warmup + *length / 2);
}

class Residents final : public Population {
 public:
  explicit Residents(const Context& context) : Population(context), stages_(*context.settings.residents) {
    if (!stages_.empty()) return;
    const Duration spread = time_to_start(context);
    stages_.push_back({to_seconds(spread), 0, static_cast<double>(context.settings.connections)});
  }

 private:
  std::uint64_t index_of(std::size_t seat) const {
    return context_.settings.shard.position(context_.thread.position(seat));
  }

  /// Seconds from the start until the thread's next user comes or goes. Infinite if none does.
  double next_change() {
    for (; stage_ < stages_.size(); stage_start_ += stages_[stage_++].seconds) {
      const Stage& stage = stages_[stage_];
      const bool rises = stage.to > stage.from;
      if (stage.to == stage.from || (!rises && wanted_ == 0)) continue;
      const auto index = static_cast<double>(index_of(rises ? wanted_ : wanted_ - 1));
      if (rises == (index < stage.to))
        return stage_start_ + stage.seconds * (index - stage.from) / (stage.to - stage.from);
    }
    return INFINITY;
  }

  TimePoint catch_up(TimePoint now) override {
    while ((next_ = time_at(next_change())) <= now && is_running()) {
      now = context_.shared.loop.now();
      if (stages_[stage_].to < stages_[stage_].from) {
        context_.sessions[--wanted_].dismiss(now);
        continue;
      }
      const std::size_t seat = wanted_++;
      Session& session = seat < context_.sessions.size() ? context_.sessions[seat] : add_session();
      if (session.is_occupied()) {
        session.keep_user();  // It was still waiting for its last response.
      } else {
        admit(session, index_of(seat), UserAgent::Stay::kForGood, now, now);
      }
    }
    return next_;
  }

  /// A changing number keeps the run to its length, also where a thread has nobody.
  bool expects_more() const override { return next_ != kNever || !context_.settings.residents->empty(); }

  std::vector<Stage> stages_;
  std::size_t stage_ = 0;
  double stage_start_ = 0;
  std::size_t wanted_ = 0;  ///< How many of the first connections are to have a user.
  TimePoint next_;
};

}  // namespace

std::unique_ptr<Population> make_residents(const Population::Context& context) {
  return std::make_unique<Residents>(context);
}

}  // namespace hello::load
