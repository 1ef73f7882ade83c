#pragma once

#include <string>

#include "results/result.hpp"

// Causes that both the verdict and the warnings name. Each text is a clause, or empty if it does not apply.

namespace hello::stats {

/// A thread that is busy for this share of the time delays requests and responses itself.
inline constexpr double kSaturated = 0.9;

bool generator_is_saturated(const Result& result);

/// That the generator was kept from running for a tenth of the window or more.
std::string describe_generator_pause(const Result& result);

/// Whether the generator's pauses add up to enough time to be the cause of `delay`.
bool pauses_explain(const Result& result, Duration delay);

/// That the connections spent most of their time opening, and whether the generator was why.
std::string describe_slow_opening(const Result& result);

bool was_never_sent(const Step& step);

/// Whether it is a setup step that the warm-up left nothing of.
bool ended_in_warmup(const Step& step, const Result& result);

/// That some steps were never sent, and what to do about it.
std::string describe_unsent_steps(const Result& result);

}  // namespace hello::stats
