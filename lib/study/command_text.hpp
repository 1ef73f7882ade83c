#pragma once

#include <string>

#include "study/plan.hpp"

namespace hello::study {

/// The command that runs this study, with no secrets. Flags are in a fixed order, so the same study always
/// gives the same text.
std::string command_text(const Study& study);

}  // namespace hello::study
