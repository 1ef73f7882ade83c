#include "run_flags.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/flag_warnings.hpp"

namespace hello::performance {
namespace {

void add_unit_warnings(const CommandLine& command_line, std::vector<stats::Warning>& warnings) {
  for (const std::string_view flag : {"timeout", "duration", "warmup", "stages", "user_stages"}) {
    if (!command_line.given(flag)) continue;
    const std::string value = command_line.values(flag).back();
    // A plain duration reads like a list of one stage.
    for (std::string_view stage : split(value, ',')) {
      const auto message = milliseconds_warning(flag, take_until(stage, ':'));
      if (!message) continue;
      warnings.push_back({fmt::format("{}_without_unit", flag), *message});
      break;
    }
  }
}

}  // namespace

std::map<char, std::string_view> run_short_flags() {
  return {{'c', "num_connections"},  {'d', "duration"},    {'n', "number_of_requests"},
          {'s', "script"},           {'t', "num_threads"}, {'H', "header"},
          {'L', "follow_redirects"}, {'M', "method"},      {'R', "rate"},
          {'T', "timeout"}};
}

std::vector<std::string> threshold_lists(const CommandLine& command_line) {
  std::vector<std::string> lists = command_line.values("threshold");
  // A CI job's variable that is not set would otherwise open the gate unnoticed.
  if (std::ranges::any_of(lists, [](const std::string& list) { return trim(list).empty(); }))
    print_warning("a --threshold is empty, so it sets no limit");
  return lists;
}

load::Plan read_plan(const CommandLine& command_line, void (*adjust)(load::Options&)) {
  load::Options options{.thresholds = threshold_lists(command_line)};
  read_target(command_line, options);
  read_request(command_line, options);
  read_websocket(command_line, options);
  read_load(command_line, options);
  read_users(command_line, options);
  if (adjust != nullptr) adjust(options);
  load::Plan plan = load::make_plan(options);
  add_unit_warnings(command_line, plan.warnings);
  for (const stats::Warning& warning : plan.warnings) print_warning(warning.message);
  return plan;
}

}  // namespace hello::performance
