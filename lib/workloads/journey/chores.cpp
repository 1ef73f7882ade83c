#include "workloads/journey/chores.hpp"

#include <fmt/format.h>

#include "engine/runner.hpp"
#include "engine/session.hpp"

namespace hello::load::journey {
namespace {

constexpr Duration kLongestChore = std::chrono::minutes(10);
constexpr std::size_t kMostTeardownsAtOnce = 32;

/// What the engine asks of a user, passed on to a player.
class PlayingUser : public User {
 public:
  ~PlayingUser() override { unseat(); }

  void join(Session& session) override {
    session_ = &session;
    if (player_ != nullptr) player_->join(session);
  }
  Action next() override { return player_->next(); }
  Turn take_turn(std::uint64_t /*number*/) final { return player_->take_turn(); }
  Ended ended() final { return player_->ended(); }
  bool takes_leave() final { return player_->takes_leave(); }
  void stop(TimePoint now) final {
    if (player_ != nullptr) player_->stop(now);
  }

  Player* player_ = nullptr;

 protected:
  void unseat() {
    if (player_ != nullptr && session_ != nullptr) player_->part_from_session();
    player_ = nullptr;
  }

  Session* session_ = nullptr;
};

class Seat final : public PlayingUser {
 public:
  Seat(JourneyThread& thread, std::unique_ptr<Player> player) : thread_(thread), own_(std::move(player)) {
    player_ = own_.get();
  }
  ~Seat() override {
    unseat();
    if (own_->owes_teardown()) thread_.leftovers.push_back(std::move(own_));
  }

 private:
  JourneyThread& thread_;
  std::unique_ptr<Player> own_;
};

/// Plays the teardowns of a thread's leftovers, one after another.
class Sweeper final : public PlayingUser {
 public:
  explicit Sweeper(JourneyThread& thread) : thread_(thread) {}
  ~Sweeper() override {
    unseat();
    if (session_ != nullptr) thread_.on_left();
  }

  /// It counts as a user itself, so that the thread keeps its errands between two players.
  void join(Session& session) override {
    PlayingUser::join(session);
    thread_.on_joined(session.thread().recorder);
  }

  Action next() override {
    if (player_ != nullptr && player_->owes_teardown()) return player_->next();
    if (thread_.leftovers.empty()) return Done{};
    unseat();
    own_ = std::move(thread_.leftovers.back());
    thread_.leftovers.pop_back();
    player_ = own_.get();
    player_->join(*session_);
    player_->turn_to(Part::kTeardown);
    return player_->next();
  }

 private:
  JourneyThread& thread_;
  std::unique_ptr<Player> own_;
};

class ChoreWorkload final : public Workload {
 public:
  using MakeUser = std::function<std::unique_ptr<User>(std::uint32_t thread)>;

  ChoreWorkload(const Traits& of_journey, MakeUser make) : make_(std::move(make)) {
    traits = of_journey;
    traits.has_setup = false;
  }
  std::unique_ptr<User> make_user(UserPlace place) const override { return make_(place.thread); }

 private:
  MakeUser make_;
};

Chore run_chore(Journey& journey, const ChoreWorkload& workload, std::uint32_t threads,
                const LoadSettings& load) {
  const Group group{load, journey.target(), workload};
  const stats::Result result =
      std::move(run({.threads = threads, .duration = kLongestChore}, {&group, 1}, {}).front());
  Chore chore{journey.take_late_failure(), result.requests.started()};
  const auto first =
      std::ranges::min_element(result.errors, {}, [](const auto& each) { return each.second.first_at; });
  if (first != result.errors.end()) {
    const stats::Failures& failures = first->second;
    chore.failure =
        fmt::format("step '{}' expected {}, got {}", failures.step, failures.expected, failures.got);
  } else if (const stats::Finding* cause = result.finding_that(stats::Finding::Effect::kCutsShort)) {
    chore.failure = cause->message;
  } else if (!result.internal_error.empty()) {
    chore.failure = result.internal_error;
  } else if (chore.failure.empty() &&
             (result.requests.not_valid() > 0 || result.seconds >= to_seconds(kLongestChore))) {
    chore.failure = "it did not end within 10 minutes";
  }
  return chore;
}

}  // namespace

std::unique_ptr<User> seat(JourneyThread& thread, std::unique_ptr<Player> player) {
  return std::make_unique<Seat>(thread, std::move(player));
}

Chore play_alone(Journey& journey, const Workload::Traits& traits, Player& player, Part part) {
  player.turn_to(part);
  const ChoreWorkload workload(traits, [&](std::uint32_t /*thread*/) {
    auto user = std::make_unique<PlayingUser>();
    user->player_ = &player;
    return user;
  });
  return run_chore(journey, workload, 1, {.connections = 1});
}

Chore tear_down(Journey& journey, const Workload::Traits& traits, std::deque<JourneyThread>& threads) {
  std::size_t most = 0;
  for (JourneyThread& thread : threads) {
    thread.recover();
    most = std::max(most, thread.leftovers.size());
  }
  if (most == 0) return {};
  const ChoreWorkload workload(
      traits, [&](std::uint32_t thread) { return std::make_unique<Sweeper>(threads[thread]); });
  Chore chore;
  try {
    chore = run_chore(
        journey, workload, journey.thread_count,
        {.connections = journey.thread_count * std::min(most, kMostTeardownsAtOnce), .skips_thinking = true});
  } catch (const StartError& error) {
    chore.failure = error.what();
  }
  for (JourneyThread& thread : threads) thread.leftovers.clear();
  return chore;
}

}  // namespace hello::load::journey
