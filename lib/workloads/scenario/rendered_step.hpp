#pragma once

#include "workloads/scenario/scenario.hpp"

namespace hello::load::scenario {

/// A step's request and expectation with the values filled in. It refers to the step and to its own members,
/// so it cannot be copied. Rendering again, also another step, reuses its memory.
class RenderedStep {
 public:
  RenderedStep() = default;
  RenderedStep(const RenderedStep&) = delete;
  RenderedStep& operator=(const RenderedStep&) = delete;

  /// A `url` is left unresolved in `request.target`.
  void render(const Step& step, const Values& values);

  /// After `render`, for a request to another origin than the target.
  void readdress(const Step& step, const Values& values, std::string_view host_header);

  http::ClientRequest request;
  Expectation expectation;

 private:
  void render_expected_headers(const Step& step, const Values& values);

  std::string body_;
  std::string expected_body_;
  std::string scratch_;
  std::vector<HeaderExpectation> spare_headers_;
};

/// What must not appear in a report about a user who has these `values`: captures, secret variables, and
/// whatever a step sends or expects under a name that suggests a secret.
std::vector<std::string> find_secrets(const Scenario& scenario, const Values& values);

/// What `step` checked and, if it passed, captured. Its secrets are only those that the file or a name shows
/// to be one, since a scenario's author needs to see the other captures.
StepAccount account_for(const Scenario& scenario, const Step& step, const Values& values, bool has_passed);

/// Applies the checks of `step` that need the whole body, and then stores its captures in `values`. Returns
/// the first that fails. Once warm, it allocates nothing for JSON that passes.
std::optional<CheckFailure> inspect_response(const Scenario& scenario, const Step& step,
                                             const ResponseCheck& response, Values& values);

}  // namespace hello::load::scenario
