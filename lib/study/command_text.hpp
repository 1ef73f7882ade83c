#pragma once

#include <string>
#include <string_view>

#include "study/plan.hpp"

namespace hello::study {

/// The command that runs this study, with no secrets. Flags are in a fixed order, so the same study always
/// gives the same text.
std::string command_text(const Study& study);

/// Whether `command`, in which each `***` stands for any one value, runs this study.
bool is_command_of(std::string_view command, const Study& study);

}  // namespace hello::study
