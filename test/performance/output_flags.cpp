#include "output_flags.hpp"

#include <gflags/gflags.h>

#include "base/flag_warnings.hpp"
#include "load/plan.hpp"

DEFINE_string(threshold, "",
              "Limits that set the exit status, like p99<20ms,error_rate<0.1%,request_rate>5000.");
DEFINE_string(json, "",
              "File for the result as JSON. In any file name, - is standard output and {rank} the shard's.");
DEFINE_string(csv, "", "File for a row of figures for each second.");
DEFINE_string(html, "", "File for a self-contained page with charts.");
DEFINE_string(hlog, "", "File for an HdrHistogram interval log.");

namespace hello::performance {

FlagGroup output_flag_group() {
  FlagGroup group{"Results", report::output_formats()};
  group.flags.insert(group.flags.begin(), "threshold");
  return group;
}

report::Outputs read_outputs(unsigned rank) {
  constexpr std::string_view kRank = "{rank}";
  report::Outputs outputs;
  for (const std::string_view format : report::output_formats()) {
    std::string path = gflags::GetCommandLineFlagInfoOrDie(std::string(format).c_str()).current_value;
    for (std::size_t at = 0; (at = path.find(kRank)) != std::string::npos;)
      path.replace(at, kRank.size(), std::to_string(rank));
    if (!path.empty()) outputs[format] = path;
  }
  report::check_outputs(outputs);
  return outputs;
}

std::vector<stats::Threshold> read_thresholds(const CommandLine& command_line) {
  const std::string text = load::joined_thresholds(command_line.values("threshold"));
  auto thresholds = for_flag("threshold", [&] { return stats::parse_thresholds(text); });
  if (const auto warning = load::unit_warning(thresholds)) print_warning(warning->message);
  return thresholds;
}

}  // namespace hello::performance
