#include "workloads/scenario/scenario_user.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "base/units.hpp"
#include "http/client/cookie_jar.hpp"

namespace hello::load::scenario {
namespace {

/// A user that pauses leaves its request's memory here, for whichever user of the thread sends next.
thread_local std::vector<std::unique_ptr<RenderedStep>> spare_steps;

class ScenarioUser final : public RequestUser<> {
 public:
  ScenarioUser(const RequestBasis& basis, const SharedScenario& shared, std::uint64_t index)
      : RequestUser(basis),
        shared_(shared),
        scenario_(shared.scenario),
        index_(index),
        random_(shared.seed, index),
        values_(scenario_.slots.size()),
        is_in_setup_(scenario_.setup_size > 0) {
    if (scenario_.has_urls)
      trail_ = std::make_unique<Trail>(Trail{.round_base = {0, scenario_.first_target}});
    if (scenario_.renews_cookies) jars_ = std::make_unique<Jars>();
  }

  ~ScenarioUser() override {
    std::uint64_t end = shared_.counter_end;
    while (end < counter_end_ && !shared_.counter_end.compare_exchange_weak(end, counter_end_)) continue;
  }

  Action next() override {
    settle();
    if (pause_.time > Duration::zero()) {
      if (rendered_) spare_steps.push_back(std::move(rendered_));
      exchange_.release_memory();
      return std::exchange(pause_, {});
    }
    if (is_mid_round_) return Send{.continues_round = true};
    if (const std::optional<std::size_t> source = take_rows()) return Done{shared_.out_of_rows[*source]};
    return Send{};
  }

  Ended ended() override {
    settle();
    return ended_;
  }

  http::CookieJar* cookie_jar() override { return jars_ ? &jars_->current : nullptr; }

  void on_redirected(std::size_t origin, std::string_view target) override {
    if (trail_) trail_->last = {origin, std::string(target)};
  }

  StepAccount account() const override {
    StepAccount account = account_for(scenario_, step(), values_, outcome_ == Outcome::kPassed);
    account.asks_again = outcome_ == Outcome::kRetry;
    return account;
  }

  PreparedRequest prepare(std::uint64_t number) override {
    if (!std::exchange(is_mid_round_, true)) begin_round(number);
    was_sent_ = true;
    outcome_ = Outcome::kFailed;
    const RenderedStep& rendered = step().is_fixed ? shared_.fixed[step_] : render();
    if (!trail_) return {&rendered.request, &rendered.expectation, step_};
    if (!step().target_is_url) trail_->last = {0, rendered.request.target};
    return {&rendered.request, &rendered.expectation, step_, trail_->last.origin};
  }

  std::optional<CheckFailure> check(const ResponseCheck& response) override {
    std::optional<CheckFailure> failure = inspect_response(scenario_, step(), response, values_);
    if (!failure) outcome_ = Outcome::kPassed;
    return failure;
  }

  bool retries(const ResponseCheck& response, TimePoint sent, TimePoint now) override {
    const std::optional<Retry>& retry = step().retry;
    if (!retry || !retry->allows(response)) return false;
    first_attempt_ = std::min(first_attempt_, sent);
    if (now - first_attempt_ >= retry->limit) return false;
    outcome_ = Outcome::kRetry;
    return true;
  }

  std::vector<std::string> secrets() const override { return find_secrets(scenario_, values_); }

 private:
  enum class Outcome : std::uint8_t { kFailed, kPassed, kRetry };

  /// What a `url` is resolved against.
  struct Trail {
    Origins::Place last;        ///< Where the request in flight has got to.
    Origins::Place base;        ///< Of the previous step.
    Origins::Place round_base;  ///< For a round's first step: setup's last, or else the command line's.
  };

  struct Jars {
    http::CookieJar current;
    http::CookieJar after_setup;
  };

  const Step& step() const { return scenario_.steps[step_]; }

  void settle() {
    if (std::exchange(was_sent_, false)) pause_ = end_request();
  }

  /// Moves on from the request that has just ended, and returns the pause before the next.
  Wait end_request() {
    ended_ = Ended::kNothing;
    const Step& sent = step();
    if (outcome_ == Outcome::kRetry) return {.time = sent.retry->interval, .is_thinking = false};
    first_attempt_ = kNever;
    if (trail_) std::swap(trail_->base, trail_->last);
    if (outcome_ == Outcome::kFailed) failed_.set(step_);
    if (is_in_setup_ && outcome_ == Outcome::kFailed) {
      ended_ = Ended::kFailedSetup;
      is_mid_round_ = false;
      return {setup_backoff_.next(random_)};
    }

    ++step_;
    const bool was_last = scenario_.is_mix || step_ == scenario_.steps.size();
    if (is_in_setup_ && step_ == scenario_.setup_size) {
      ended_ = Ended::kSetup;
      is_in_setup_ = is_mid_round_ = false;
      if (trail_) trail_->round_base = trail_->base;
      if (jars_) jars_->after_setup = jars_->current;
    } else if (!is_in_setup_ && (was_last || (step().needs & failed_).any())) {
      ended_ = was_last ? Ended::kRound : Ended::kRoundStoppedShort;
      is_mid_round_ = false;
    }
    return {sent.think.draw(random_)};
  }

  /// Whether the round or the attempt at setup that begins now gets a new value from `source`.
  bool renews(const Source& source) const {
    // An unused variable takes no rows. It still draws its random number, so that a seed's choices stay.
    if (!source.is_used() && source.order != Source::Order::kRandom) return false;
    if (source.is_per_user) return !has_begun_;
    return is_in_setup_ ? source.is_used_in_setup : source.is_used_in_rounds || !source.is_used();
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
    number += shared_.counter_start;
    counter_end_ = number + 1;
    if (trail_) trail_->base = trail_->round_base;
    if (jars_) jars_->current = jars_->after_setup;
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
      std::optional<Origins::Place> place =
          scenario_.origins.resolve(trail_->base, rendered_->request.target);
      // Captures and rows have each been checked, so only a combination of values can get here.
      if (!place)
        throw UsageError(
            fmt::format("the url of step '{}' leads to an origin that was not named", step().name));
      rendered_->request.target = place->target;
      if (place->origin != 0)
        rendered_->readdress(step(), values_, scenario_.origins.host_header(place->origin));
      trail_->last = std::move(*place);
    }
    return *rendered_;
  }

  const SharedScenario& shared_;
  const Scenario& scenario_;
  const std::uint64_t index_;
  Random random_;
  Values values_;
  std::unique_ptr<RenderedStep> rendered_;

  std::uint64_t counter_end_ = 0;
  std::size_t step_ = 0;
  StepSet failed_;                    ///< In this round.
  TimePoint first_attempt_ = kNever;  ///< At a step that is being retried.
  Backoff setup_backoff_;
  Wait pause_;                          ///< What `next` is to answer first, unless it is zero.
  Outcome outcome_ = Outcome::kFailed;  ///< Of the last request.
  Ended ended_ = Ended::kNothing;
  bool is_in_setup_;
  bool has_begun_ = false;
  bool is_mid_round_ = false;  ///< Or in the middle of setup.
  bool was_sent_ = false;      ///< A request has been prepared and has not been settled.

  std::unique_ptr<Trail> trail_;  ///< Null in a scenario that has no `url`.
  std::unique_ptr<Jars> jars_;    ///< Null unless each round renews its cookies.
};

}  // namespace

SharedScenario::SharedScenario(Scenario read, const LoadSettings& settings)
    : scenario(std::move(read)),
      seed(settings.seed),
      shard(settings.shard),
      fixed(scenario.steps.size()),
      rows_taken(scenario.sources.size()) {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < scenario.steps.size(); ++i) {
    if (scenario.steps[i].is_fixed) fixed[i].render(scenario.steps[i], {});
    if (i >= scenario.setup_size) weight_sums.push_back(sum += scenario.steps[i].weight);
  }
  for (const Source& source : scenario.sources) {
    out_of_rows.push_back(fmt::format("the unique variable '{}' ran out of its {} rows", source.name,
                                      format_count(source.table.rows())));
  }
}

std::unique_ptr<User> make_scenario_user(const RequestBasis& basis, const SharedScenario& shared,
                                         std::uint64_t index) {
  return std::make_unique<ScenarioUser>(basis, shared, index);
}

}  // namespace hello::load::scenario
