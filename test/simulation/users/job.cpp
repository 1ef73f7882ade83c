#include "job.hpp"

#include <algorithm>

#include "base/random.hpp"

namespace hello::simulation::users {
namespace {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed, 0) {}

  bool one_in(std::uint64_t cases) { return random_.below(cases) == 0; }
  std::uint64_t number(std::uint64_t least, std::uint64_t most) {
    return least + random_.below(most - least + 1);
  }
  /// In whole microseconds, which a command line holds exactly.
  Duration time(Duration least, Duration most) {
    return 1us * static_cast<int>(number(least / 1us, most / 1us));
  }
  double rate(std::uint64_t least, std::uint64_t most) {
    return static_cast<double>(number(least * 1000, most * 1000)) / 1000 + 0.000137;
  }
  double share() { return one_in(4) ? 1 : random_.fraction() / 2; }

 private:
  Random random_;
};

void draw_steps(Dice& dice, Crowd& crowd) {
  const std::uint64_t setup = dice.number(0, 2);
  const std::uint64_t all = setup + dice.number(1, 3);
  for (std::uint64_t i = 0; i < all; ++i) {
    crowd.steps.push_back(
        {.name = (i < setup ? "setup" : "step") + std::to_string(i),
         .is_setup = i<setup, .is_polled = dice.one_in(4), .needs_previous = i> setup && dice.one_in(2),
         .redirects = dice.one_in(4) ? dice.number(1, 2) : 0});
  }
  if (!dice.one_in(3)) crowd.think = dice.time(10ms, 150ms);
  crowd.poll_interval = dice.time(10ms, 60ms);
  crowd.poll_limit = dice.time(450ms, 700ms);
}

/// Up, level and down, often to nobody, and sometimes up again.
void draw_stages(Dice& dice, const Job& job, Crowd& crowd) {
  const Duration whole = job.warmup + job.duration;
  const auto part = [&] { return dice.time(whole / 20, whole / 3); };
  const std::uint64_t fewest = dice.one_in(2) ? 0 : dice.number(0, crowd.seats);
  crowd.stages = {{part(), crowd.seats}, {part(), crowd.seats}, {part(), fewest}};
  if (dice.one_in(3))
    crowd.stages.insert(crowd.stages.end(), {{dice.time(1ms, 100ms), fewest}, {part(), crowd.seats}});
  crowd.stages.push_back({whole, crowd.stages.back().users});
}

void draw_pace(Dice& dice, const Job& job, Crowd& crowd) {
  crowd.pace = static_cast<Pace>(dice.number(0, job.count ? 1 : 5));
  crowd.seats = dice.number(job.shards, 5);
  if (crowd.pace == Pace::kStages) draw_stages(dice, job, crowd);
  if (crowd.has_request_rate()) crowd.rate = dice.rate(5, 50);
  if (crowd.pace == Pace::kArrivals) {
    crowd.rate = dice.rate(2, 12);
    if (dice.one_in(2)) crowd.seats = 0;
  }
  if (crowd.http2 && !crowd.has_own_users() && dice.one_in(3)) crowd.in_flight = 2;
}

void draw_faults(Dice& dice, const Job& job, Crowd& crowd) {
  Faults& faults = crowd.faults;
  if (dice.one_in(3)) faults.fails = dice.share();
  if (dice.one_in(2)) faults.onset = dice.time(0s, job.warmup + job.duration);
  if (dice.one_in(4)) faults.turns_away_one_in = dice.number(1, 4);
  if (crowd.traffic == Traffic::kWebSocket && !job.count && dice.one_in(3))
    faults.most_sockets = dice.number(1, 3);
  // A missing echo is told from a late one by pings, which the WebSocket's own tests cover.
  if (crowd.expects_echo) return;
  faults.turns_away_silently = dice.one_in(2);
  if (dice.one_in(3)) faults.trickles = dice.share();
  // Only a duration ends a stream of events that is kept alive.
  if (dice.one_in(3) && !(job.count && crowd.traffic == Traffic::kEvents)) faults.goes_quiet = dice.share();
}

Crowd draw_crowd(Dice& dice, const Job& job, bool is_healthy) {
  Crowd crowd;
  crowd.traffic = dice.one_in(4) ? Traffic::kScenario : static_cast<Traffic>(dice.number(0, 4));
  if (crowd.traffic == Traffic::kGrpc && HELLO_WITH_PROTOBUF == 0) crowd.traffic = Traffic::kEvents;
  crowd.http2 = crowd.traffic == Traffic::kGrpc || (crowd.traffic != Traffic::kWebSocket && dice.one_in(2));
  crowd.lag = crowd.traffic == Traffic::kScenario ? dice.time(30ms, 50ms) : dice.time(60ms, 200ms);
  draw_pace(dice, job, crowd);
  if (crowd.traffic == Traffic::kScenario) draw_steps(dice, crowd);
  if (crowd.has_streams()) {
    const bool is_chat = crowd.traffic == Traffic::kChat;
    if (is_chat || job.count || dice.one_in(2)) crowd.messages = dice.number(1, 8);
    crowd.expects_messages = !is_chat && crowd.messages > 0 && dice.one_in(2);
    if (is_chat && !dice.one_in(6)) crowd.tokens_per_text = dice.number(1, 3);
  }
  crowd.expects_echo = crowd.traffic == Traffic::kWebSocket && job.freeze_length == 0s && dice.one_in(2);
  if (!is_healthy) draw_faults(dice, job, crowd);
  return crowd;
}

}  // namespace

Job draw_job(std::uint64_t seed) {
  Dice dice(seed);
  Job job{.seed = seed,
          .link_delay = dice.time(50us, 2ms) + 13ns,
          .duration = dice.time(800ms, 2s),
          .timeout = dice.time(400ms, 1500ms)};
  if (dice.one_in(2)) job.threads = static_cast<std::uint32_t>(dice.number(2, 3));
  if (dice.one_in(4)) job.shards = static_cast<std::uint32_t>(dice.number(2, 3));
  const bool is_healthy = dice.one_in(4);
  if (dice.one_in(10)) {
    job.count = dice.number(job.shards, 30);
  } else {
    if (dice.one_in(3)) job.warmup = dice.time(50ms, 500ms);
    if (!is_healthy && dice.one_in(3)) {
      job.freeze_onset = dice.one_in(4) ? 0s : dice.time(0s, job.warmup + job.duration);
      job.freeze_length = dice.one_in(3) ? 1h : dice.time(10ms, 2 * job.timeout);
    }
  }
  const std::uint64_t crowds = !job.count && dice.one_in(5) ? dice.number(2, 3) : 1;
  while (job.crowds.size() < crowds) job.crowds.push_back(draw_crowd(dice, job, is_healthy));
  return job;
}

}  // namespace hello::simulation::users
