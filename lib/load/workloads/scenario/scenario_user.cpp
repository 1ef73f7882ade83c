#include "load/workloads/scenario/scenario_user.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "load/workloads/scenario/inspection.hpp"

namespace hello::load::scenario {
namespace {

using namespace std::chrono_literals;

constexpr Duration kFirstSetupBackoff = 500ms;
constexpr Duration kLongestSetupBackoff = 8s;

/// A user that pauses leaves its request's memory here, for whichever user of the thread sends next.
thread_local std::vector<std::unique_ptr<RenderedStep>> spare_steps;

class ScenarioUser final : public User {
 public:
  ScenarioUser(const SharedScenario& shared, std::uint64_t index)
      : shared_(shared),
        scenario_(shared.scenario),
        index_(index),
        random_(shared.seed, index),
        values_(scenario_.slots.size()),
        is_in_setup_(scenario_.setup_size > 0) {
    if (scenario_.has_urls) round_base_ = scenario_.origin.url.target;
  }

  Action next() override {
    ended_ = Ended::kNothing;
    if (std::exchange(was_sent_, false)) {
      if (const Duration pause = end_request(); pause > Duration::zero()) {
        if (rendered_) spare_steps.push_back(std::move(rendered_));
        return Wait{pause};
      }
    }
    if (is_mid_round_) return Send{.continues_round = true};
    if (const std::optional<std::size_t> source = take_rows()) return Done{shared_.out_of_rows[*source]};
    return Send{};
  }

  Ended ended() const override { return ended_; }

  PreparedRequest prepare(std::uint64_t number) override {
    const bool is_first = !std::exchange(is_mid_round_, true);
    if (is_first) begin_round(number);
    was_sent_ = true;
    outcome_ = Outcome::kFailed;
    const RenderedStep& rendered = step().is_fixed ? shared_.fixed[step_] : render();
    if (scenario_.has_urls) last_target_ = rendered.request.target;
    return {&rendered.request, &rendered.expectation, step_, is_first && !is_in_setup_};
  }

  std::optional<CheckFailure> check(const ResponseCheck& response) override {
    std::optional<CheckFailure> failure = inspect_response(scenario_, step(), response, values_);
    if (failure) return failure;
    outcome_ = Outcome::kPassed;
    if (step().retry) shared_.polling[step_].has_passed = true;
    return std::nullopt;
  }

  bool retries(TimePoint sent, TimePoint now) override {
    const std::optional<Retry>& retry = step().retry;
    if (!retry) return false;
    first_attempt_ = std::min(first_attempt_, sent);
    if (now - first_attempt_ >= retry->limit) return false;
    outcome_ = Outcome::kRetry;
    shared_.polling[step_].was_retried = true;
    return true;
  }

  std::vector<std::string> secrets() const override { return find_secrets(scenario_, values_); }

 private:
  enum class Outcome : std::uint8_t { kFailed, kPassed, kRetry };

  const Step& step() const { return scenario_.steps[step_]; }

  Duration between(Duration least, Duration most) {
    if (least == most) return least;
    return least + Duration(random_.below(static_cast<std::uint64_t>((most - least).count()) + 1));
  }

  /// Moves on from the request that has just ended, and returns the pause before the next.
  Duration end_request() {
    const Step& sent = step();
    if (outcome_ == Outcome::kRetry) return sent.retry->interval;
    first_attempt_ = kNever;
    base_.swap(last_target_);
    if (outcome_ == Outcome::kFailed) failed_.set(step_);
    if (is_in_setup_ && outcome_ == Outcome::kFailed) return fail_setup();

    ++step_;
    if (is_in_setup_ && step_ == scenario_.setup_size) {
      ended_ = Ended::kSetup;
      is_in_setup_ = is_mid_round_ = false;
      round_base_ = base_;
    } else if (!is_in_setup_ &&
               (scenario_.is_mix || step_ == scenario_.steps.size() || (step().needs & failed_).any())) {
      ended_ = failed_.any() ? Ended::kFailedRound : Ended::kRound;
      is_mid_round_ = false;
    }
    return between(sent.think.least, sent.think.most);
  }

  /// The pause doubles and is spread out, so that users who failed together do not come back together.
  Duration fail_setup() {
    ended_ = Ended::kFailedSetup;
    is_mid_round_ = false;
    setup_backoff_ = std::clamp(setup_backoff_ * 2, kFirstSetupBackoff, kLongestSetupBackoff);
    return between(setup_backoff_ / 2, setup_backoff_);
  }

  /// Whether the round or the attempt at setup that begins now gets a new value from `source`.
  bool renews(const Source& source) const {
    const bool is_used = source.is_used_in_setup || source.is_used_in_rounds;
    // An unused variable uses up no rows. It still takes its random number, as a seed's choices depend on
    // that.
    if (!is_used && source.order != Source::Order::kRandom) return false;
    if (source.is_per_user) return !has_begun_;
    return is_in_setup_ ? source.is_used_in_setup : source.is_used_in_rounds || !is_used;
  }

  /// Takes the rows that come in order. Returns a source that has none left, if there is one.
  std::optional<std::size_t> take_rows() {
    for (std::size_t i = 0; i < scenario_.sources.size(); ++i) {
      const Source& source = scenario_.sources[i];
      if (source.order == Source::Order::kRandom || !renews(source)) continue;
      const std::uint64_t row =
          source.is_per_user
              ? index_
              : shared_.shard.position(shared_.rows_taken[i].fetch_add(1, std::memory_order_relaxed));
      if (source.order == Source::Order::kUnique && row >= source.table.rows()) return i;
      source.store_row(row % source.table.rows(), values_);
    }
    return std::nullopt;
  }

  /// Also begins an attempt at setup. `number` is that of the first request.
  void begin_round(std::uint64_t number) {
    step_ = is_in_setup_ ? 0 : scenario_.setup_size;
    if (scenario_.is_mix && !is_in_setup_) {
      const std::vector<std::uint64_t>& sums = shared_.weight_sums;
      step_ +=
          static_cast<std::size_t>(std::ranges::upper_bound(sums, random_.below(sums.back())) - sums.begin());
    }
    failed_.reset();
    if (scenario_.has_urls) base_ = round_base_;
    for (const Source& source : scenario_.sources) {
      if (source.order == Source::Order::kRandom && renews(source))
        source.draw(random_, source.is_per_user ? index_ : number, values_);
    }
    has_begun_ = true;
  }

  const RenderedStep& render() {
    if (!rendered_) {
      if (spare_steps.empty()) spare_steps.push_back(std::make_unique<RenderedStep>());
      rendered_ = std::move(spare_steps.back());
      spare_steps.pop_back();
    }
    rendered_->render(step(), values_);
    if (step().target_is_url) {
      std::optional<std::string> target = scenario_.origin.resolve(base_, rendered_->request.target);
      // Captures and rows have each been checked, so only a combination of values can get here.
      if (!target) throw UsageError(fmt::format("the url of step '{}' leads to another origin", step().name));
      rendered_->request.target = std::move(*target);
    }
    return *rendered_;
  }

  const SharedScenario& shared_;
  const Scenario& scenario_;
  const std::uint64_t index_;
  Random random_;
  Values values_;
  std::unique_ptr<RenderedStep> rendered_;

  std::size_t step_ = 0;
  StepSet failed_;                    ///< In this round.
  TimePoint first_attempt_ = kNever;  ///< At a step that is being retried.
  Duration setup_backoff_{};
  Outcome outcome_ = Outcome::kFailed;  ///< Of the last request.
  Ended ended_ = Ended::kNothing;
  bool is_in_setup_;
  bool has_begun_ = false;
  bool is_mid_round_ = false;  ///< Or in the middle of setup.
  bool was_sent_ = false;      ///< A request has been prepared since `next` was last called.

  // Paths and queries for resolving a `url`. They stay empty in a scenario that has none.
  std::string last_target_;
  std::string base_;        ///< Of the previous step.
  std::string round_base_;  ///< For a round's first step: setup's last, or else the command line's.
};

}  // namespace

std::unique_ptr<User> make_scenario_user(const SharedScenario& shared, std::uint64_t index) {
  return std::make_unique<ScenarioUser>(shared, index);
}

}  // namespace hello::load::scenario
