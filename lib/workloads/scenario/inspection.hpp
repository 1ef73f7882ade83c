#pragma once

#include "workloads/scenario/scenario.hpp"

namespace hello::load::scenario {

/// Applies the checks of `step` that need the whole body, and then stores its captures in `values`. Returns
/// the first that fails. Once warm, it allocates nothing for JSON that passes.
std::optional<CheckFailure> inspect_response(const Scenario& scenario, const Step& step,
                                             const ResponseCheck& response, Values& values);

}  // namespace hello::load::scenario
