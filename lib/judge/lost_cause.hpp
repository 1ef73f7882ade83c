#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/thresholds.hpp"
#include "results/progress.hpp"

namespace hello::stats {

/// Why a run that is still going can no longer pass, however well the rest of it goes. Empty while it can.
/// `most_requests` bounds how many it can have in all, if that is known.
std::string why_it_cannot_pass(const Progress& progress, const std::vector<Threshold>& thresholds,
                               std::optional<double> most_requests);

}  // namespace hello::stats
