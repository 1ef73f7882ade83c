#pragma once

#include <map>
#include <string>
#include <string_view>

#include "study/plan.hpp"

namespace hello::study {

/// Replaces each `{name}` in a shell command. A value stays text, inside quotes or out of them.
std::string fill_command(std::string_view command, const std::map<std::string, std::string>& values);

/// The command that runs this study, with no secrets. Flags are in a fixed order, so the same study always
/// gives the same text.
std::string command_text(const Study& study);

}  // namespace hello::study
