#include "workloads/scenario/rendered_step.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace hello::load::scenario {
namespace {

std::optional<CheckFailure> check_body(const Step& step, const ResponseCheck& response, JsonBody& json,
                                       const Values& values) {
  if (!step.expected_pattern && step.json_checks.empty()) return std::nullopt;
  const auto mismatch = [&](std::string expected) {
    const std::string_view start = trim(response.kept_body().substr(0, 100));
    return CheckFailure{
        "body_mismatch",
        {std::move(expected), fmt::format("{} '{}'", format_size(response.body_size()), start)}};
  };
  if (response.body_size() > kMaxInspectedBody)
    return mismatch("a body within the limit of 1 MiB for patterns and JSON checks");
  if (step.expected_pattern && !step.expected_pattern->occurs_in(response.kept_body()))
    return mismatch(fmt::format("a body matching '{}'", step.expected_pattern->text()));
  if (!step.json_checks.empty() && !json.is_valid()) return mismatch("a JSON body");
  for (const JsonCheck& check : step.json_checks) {
    if (auto failure = check.apply(json, values)) return failure;
  }
  return std::nullopt;
}

std::optional<CheckFailure> take_captures(const Scenario& scenario, const Step& step,
                                          const ResponseCheck& response, JsonBody& json, Values& values) {
  for (const Capture& capture : step.captures) {
    Value& value = values[capture.slot];
    if (const std::string_view problem = capture.take(response, json, value); !problem.empty())
      return capture.failure(std::string(problem));
    for (const Place place : scenario.slots[capture.slot].places) {
      if (const std::string_view why = value.why_unsafe(place); !why.empty())
        return capture.failure("one that cannot be used: " + std::string(why));
    }
  }
  return std::nullopt;
}

/// Fails a step whose captures lead a later `url` off the named origins. Any path will do as the base.
std::optional<CheckFailure> check_urls(const Scenario& scenario, const Step& step, const Values& values) {
  for (const std::size_t index : step.completes_urls) {
    const Step& later = scenario.steps[index];
    std::string url;
    if (scenario.origins.resolve({0, "/"}, later.target.render(values, url))) continue;
    return CheckFailure{
        "capture",
        {fmt::format("a URL on the run's own origin, for '{}'", later.name),
         "one with another scheme, host or port, which is not followed without --allow_origin"}};
  }
  return std::nullopt;
}

}  // namespace

std::optional<CheckFailure> inspect_response(const Scenario& scenario, const Step& step,
                                             const ResponseCheck& response, Values& values) {
  JsonBody json(response.kept_body());
  if (auto failure = check_body(step, response, json, values)) return failure;
  if (auto failure = take_captures(scenario, step, response, json, values)) return failure;
  return check_urls(scenario, step, values);
}

}  // namespace hello::load::scenario
