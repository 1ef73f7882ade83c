#include <algorithm>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "load/workloads/scenario/scenario.hpp"

namespace hello::load::scenario {
namespace {

constexpr std::size_t kLargestFile = 4 * kMiB;

/// A step with its values filled in. Filling it again reuses its memory.
struct FilledStep {
  http::ClientRequest request;
  Expectation expectation;
  std::string body;
  std::string expected_body;
  std::string header_value;
  std::vector<HeaderExpectation> spare_headers;

  void fill(const Step& step, const std::vector<std::string>& values, std::size_t status_row) {
    request.method = step.method;
    step.target.render(values, request.target);
    request.headers.clear();
    for (const HeaderTemplate& header : step.headers) {
      header.value.render(values, header_value);
      request.headers.add(header.name, trim(header_value));
    }
    step.body.render(values, body);
    request.body = http::Body(body);

    expectation.statuses = step.statuses[status_row];
    fill_expected_headers(step, values);
    step.expected_text.render(values, expectation.body_contains);
    if (step.expected_body) {
      step.expected_body->render(values, expected_body);
      expectation.body = http::Body(expected_body);
    }
    for (const Capture& capture : step.captures) {
      if (capture.from == Capture::From::kJson) expectation.keep_body = kLargestCapturedBody;
      if (capture.from != Capture::From::kJson) expectation.keep_headers = true;
    }
  }

  void fill_expected_headers(const Step& step, const std::vector<std::string>& values) {
    for (HeaderExpectation& used : expectation.headers) spare_headers.push_back(std::move(used));
    expectation.headers.clear();
    spare_headers.resize(step.expected_headers.size());
    for (const HeaderTemplate& header : step.expected_headers) {
      HeaderExpectation& spare = spare_headers.back();
      header.value.render(values, spare.value);
      // An empty cell lets a table's row expect nothing of this header.
      if (spare.value.empty() && !header.value.is_fixed()) continue;
      spare.name = header.name;
      expectation.headers.push_back(std::move(spare));
      spare_headers.pop_back();
    }
  }
};

/// What all users share.
struct Script {
  Scenario scenario;
  std::uint64_t seed;
  std::vector<FilledStep> fixed;  ///< By step. Filled only for those that use no values.
  std::vector<std::uint64_t> weight_sums;
};

class Rounds final : public User {
 public:
  Rounds(const Script& script, std::uint64_t index)
      : script_(script),
        scenario_(script.scenario),
        random_(script.seed, index),
        values_(scenario_.slots.size()),
        captured_(scenario_.slots.size()),
        rows_(scenario_.sources.size()),
        filled_(scenario_.steps.size()),
        step_(scenario_.steps.size()) {}

  Action next() override {
    continues_round_ = !scenario_.is_mix && ++step_ < scenario_.steps.size() && !lacks_a_capture();
    return Send{continues_round_};
  }

  PreparedRequest prepare(std::uint64_t number) override {
    if (!continues_round_) start_round(number);
    const Step& step = scenario_.steps[step_];
    if (!step.is_fixed) {
      if (!filled_[step_]) filled_[step_] = std::make_unique<FilledStep>();
      filled_[step_]->fill(step, values_, step.status_source ? rows_[*step.status_source] : 0);
    }
    const FilledStep& filled = *find_filled(step_);
    return {&filled.request, &filled.expectation, step_};
  }

  std::optional<CheckFailure> check(const ResponseCheck& response) override {
    const std::vector<Capture>& captures = scenario_.steps[step_].captures;
    for (const Capture& capture : captures) {
      std::string& value = values_[capture.slot];
      if (const std::string_view problem = capture.take(response, value); !problem.empty())
        return CheckFailure{"capture", {capture.describe(), std::string(problem)}};
      for (const Place place : scenario_.slots[capture.slot].places) {
        if (const std::string_view why = why_unsafe(value, place); !why.empty())
          return CheckFailure{"capture",
                              {capture.describe(), "one that cannot be used: " + std::string(why)}};
      }
    }
    for (const Capture& capture : captures) captured_[capture.slot] = true;
    return std::nullopt;
  }

  std::vector<std::string> secrets() const override {
    std::vector<std::string> found;
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const Slot& slot = scenario_.slots[i];
      if (slot.source == Slot::kCaptured || holds_secret(slot.name + "=x")) found.push_back(values_[i]);
    }
    for (std::size_t i = 0; i < filled_.size(); ++i) {
      if (const FilledStep* filled = find_filled(i)) add_secrets(*filled, found);
    }
    return found;
  }

 private:
  const FilledStep* find_filled(std::size_t step) const {
    return scenario_.steps[step].is_fixed ? &script_.fixed[step] : filled_[step].get();
  }

  bool lacks_a_capture() const {
    return std::ranges::any_of(scenario_.steps[step_].needs,
                               [this](std::size_t slot) { return !captured_[slot]; });
  }

  void start_round(std::uint64_t number) {
    step_ = 0;
    if (scenario_.is_mix) {
      const std::vector<std::uint64_t>& sums = script_.weight_sums;
      step_ =
          static_cast<std::size_t>(std::ranges::upper_bound(sums, random_.below(sums.back())) - sums.begin());
    }
    captured_.assign(captured_.size(), false);
    for (std::size_t i = 0; i < rows_.size(); ++i)
      rows_[i] = scenario_.sources[i].draw(random_, number, values_);
  }

  void add_secrets(const FilledStep& filled, std::vector<std::string>& found) const {
    for (std::size_t i = 0; i < filled.request.headers.size(); ++i) {
      const auto [name, value] = filled.request.headers[i];
      if (holds_secret(std::string(name).append(": ").append(value))) found.emplace_back(value);
    }
    add_query_secrets(filled.request.target, found);
    for (const std::string* text : {&filled.body, &filled.expected_body, &filled.expectation.body_contains})
      add_body_secret(*text, found);
  }

  const Script& script_;
  const Scenario& scenario_;
  Random random_;
  std::vector<std::string> values_;  ///< By slot.
  std::vector<bool> captured_;       ///< By slot, in this round.
  std::vector<std::size_t> rows_;    ///< By source.
  std::vector<std::unique_ptr<FilledStep>> filled_;
  std::size_t step_;
  bool continues_round_ = false;
};

class ScenarioWorkload final : public Workload {
 public:
  ScenarioWorkload(Scenario scenario, const WorkloadSettings& settings)
      : script_{std::move(scenario), settings.seed, {}, {}} {
    const std::vector<Step>& steps = script_.scenario.steps;
    script_.fixed.resize(steps.size());
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (steps[i].is_fixed) script_.fixed[i].fill(steps[i], {}, 0);
      script_.weight_sums.push_back(sum += steps[i].weight);
    }
  }

  std::unique_ptr<User> make_user(std::uint64_t index) const override {
    return std::make_unique<Rounds>(script_, index);
  }
  bool checks_body() const override {
    return std::ranges::any_of(script_.scenario.steps, [](const Step& step) { return step.checks_body; });
  }
  bool has_ordered_steps() const override { return !script_.scenario.is_mix; }
  std::vector<std::string> step_names() const override {
    std::vector<std::string> names;
    names.reserve(script_.scenario.steps.size());
    for (const Step& step : script_.scenario.steps) names.push_back(step.name);
    return names;
  }

 private:
  Script script_;
};

}  // namespace

std::unique_ptr<Workload> play(Scenario scenario, const WorkloadSettings& settings) {
  return std::make_unique<ScenarioWorkload>(std::move(scenario), settings);
}

std::unique_ptr<Workload> make_scenario_workload(const WorkloadSettings& settings,
                                                 const http::Target& target) {
  const std::string text =
      settings.scenario_text ? *settings.scenario_text : read_text_file(settings.scenario_file, kLargestFile);
  try {
    return play(read_scenario(text, base_request(settings, target.settings.url, "GET", "")), settings);
  } catch (const UsageError& error) {
    throw UsageError(printable(settings.scenario_file) + ": " + error.what());
  }
}

}  // namespace hello::load::scenario
