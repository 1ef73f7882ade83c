#include "workloads/journey/journey_workload.hpp"

#include <fmt/format.h>

#include "base/regex.hpp"
#include "base/text.hpp"
#include "workloads/journey/chores.hpp"

namespace hello::load::journey {
namespace {

/// The longest mean pause that the text spells out. Users start over that long, so that they are never in
/// step.
Duration longest_think_in(std::string_view text) {
  const Regex pause(R"(:think\s*\(?\s*["']?([0-9][0-9a-z.]*))");
  Duration longest{};
  while (const std::optional<std::string_view> found = pause.extract(text)) {
    text.remove_prefix(static_cast<std::size_t>(found->data() - text.data()));
    try {
      const scenario::ThinkTime think = scenario::parse_think_time(*found);
      longest = std::max(longest, (think.least + think.most) / 2);
    } catch (const UsageError&) {
      continue;  // The run will say so, with the line.
    }
  }
  return longest;
}

class JourneyWorkload final : public Workload {
 public:
  JourneyWorkload(Planning& planning, lua::Source source)
      : journey_(std::move(source), planning), main_(journey_, 0) {
    planning.digest.add("journey", journey_.source.text);
    journey_.digest_data_files(planning.digest);
    journey_.basis.browser.follows_redirects |= main_.follows_redirects;
    traits.decodes_body = journey_.basis.browser.decodes;
    traits.steps = Steps::kNamedInRun;
    traits.has_fixed_steps = false;
    traits.names_figures_in_run = traits.runs_slow_code = traits.has_rounds = true;
    traits.sends_many_in_turn = true;
    traits.has_setup = main_.has(Part::kSetup);
    traits.longest_think = journey_.longest_think = longest_think_in(journey_.source.text);
  }

  /// What `before` has made is removed even if no run could start.
  ~JourneyWorkload() override {
    try {
      play_after();
    } catch (const std::exception&) {
      return;  // The error that ended the plan is the one to report.
    }
  }

  void get_ready(const http::Target& target) override {
    traits.other_channels = journey_.aim_at(target);
    for (std::uint32_t rank = 0; rank < journey_.thread_count; ++rank)
      threads_.emplace_back(journey_, rank + 1);
    if (main_.has(Part::kBefore)) {
      const Chore chore = play_alone(journey_, traits, host_, Part::kBefore);
      if (const std::string error = journey_.first_error(); !error.empty()) throw lua::ScriptError(error);
      if (!host_.has_succeeded()) throw StartError("the journey's before failed: " + chore.failure);
      note(chore, "before_failed");
      host_.share_returned();
      for (JourneyThread& thread : threads_) thread.share(host_.returned());
    }
    owes_after_ = main_.has(Part::kAfter);
  }

  std::unique_ptr<User> make_user(UserPlace place) const override {
    JourneyThread& thread = threads_[place.thread];
    return seat(thread, std::make_unique<Player>(thread, place.index + 1, Part::kSetup));
  }

  void end_run(stats::Result& result) override {
    if (const std::string failure = journey_.take_late_failure(); !failure.empty())
      result.findings.push_back(
          {"late_check", "The first check that failed after its response was counted " + failure});
    describe_steps(result);
    note_endless_rounds(result);
    journey_.watchdog.allow_cleaning_up();
    note(tear_down(journey_, traits, threads_), "teardown_failed");
    add_chores(result);
  }

  void conclude(stats::Result& result) override {
    play_after();
    add_chores(result);
  }

 private:
  void note(const Chore& chore, stats::FindingCode code) {
    chore_requests_ += chore.requests;
    if (chore.failure.empty() || chore.failure == journey_.first_error()) return;
    const std::string_view part = code.text.substr(0, code.text.find('_'));
    chore_failures_.push_back({code, fmt::format("the journey's {} failed: {}", part, chore.failure),
                               stats::Finding::Effect::kFails});
  }

  void add_chores(stats::Result& result) {
    std::ranges::move(std::exchange(chore_failures_, {}), std::back_inserter(result.findings));
    journey_.blame(result);
    if (chore_requests_ == 0) return;
    add_figures(result.figures, {{.name = "outside_window",
                                  .label = "Not measured",
                                  .kind = stats::Figure::Kind::kCount,
                                  .unit = "requests of before, after and the last teardowns",
                                  .count = std::exchange(chore_requests_, 0)}});
  }

  void play_after() {
    if (!std::exchange(owes_after_, false)) return;
    journey_.watchdog.allow_cleaning_up();
    try {
      note(play_alone(journey_, traits, host_, Part::kAfter), "after_failed");
    } catch (const StartError& error) {
      note({error.what()}, "after_failed");
    }
  }

  /// Adds what only playing the journey has shown.
  void describe_steps(stats::Result& result) {
    std::uint64_t without_usage = 0;
    for (JourneyThread& thread : threads_) {
      result.body_checked = result.body_checked || thread.checks_bodies;
      without_usage += std::exchange(thread.answers_without_usage, 0);
    }
    if (without_usage > 0) {
      result.findings.push_back(
          {"tokens_unknown", fmt::format("{} of the answers had no `usage`, so their tokens are in no figure",
                                         format_count(without_usage))});
    }
    for (stats::Step& step : result.steps) {
      std::optional<bool> is_in_rounds;
      for (const JourneyThread& thread : threads_) {
        if (const auto known = thread.is_in_rounds.find(step.name); known != thread.is_in_rounds.end())
          is_in_rounds = is_in_rounds.value_or(false) || known->second;
      }
      step.in_setup = !is_in_rounds.value_or(true);
      if (!step.in_setup) continue;
      step.failing_seconds.reset();
      step.failing.reset();
    }
  }

  /// A round may rightly outlast the run in its closing pause, or while it listens to a stream.
  void note_endless_rounds(stats::Result& result) {
    using enum stats::Finding::Effect;
    const bool was_midway = journey_.cut_off_midway.exchange(0) > 0;
    if (!result.complete || result.rounds->completed + result.rounds->failed > 0 ||
        result.rounds->unfinished == 0)
      return;
    result.findings.push_back(
        {"no_round_ended",
         "no round reached its end, so its later steps may never have been sent; run longer",
         was_midway ? kFails : kWarns});
  }

  Journey journey_;
  JourneyThread main_;
  Player host_{main_, 0, Part::kNone};  ///< Plays `before` and `after`.
  mutable std::deque<JourneyThread> threads_;
  bool owes_after_ = false;
  std::uint64_t chore_requests_ = 0;
  std::vector<stats::Finding> chore_failures_;
};

}  // namespace

std::unique_ptr<Workload> make_journey_workload(Planning& planning, const std::string& file) {
  lua::Source source = for_flag("scenario", [&] { return lua::read_source(file); });
  check_syntax(source, "a journey is written in Lua");
  return std::make_unique<JourneyWorkload>(planning, std::move(source));
}

}  // namespace hello::load::journey
