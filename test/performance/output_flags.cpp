#include "output_flags.hpp"

#include <gflags/gflags.h>

DEFINE_string(threshold, "",
              "Limits that set the exit status, like p99<20ms,error_rate<0.1%,request_rate>5000.");
DEFINE_string(json, "",
              "File for the result as JSON. In any file name, - is standard output and {rank} the shard's.");
DEFINE_string(csv, "", "File for a row of figures for each second.");
DEFINE_string(html, "", "File for a self-contained page with charts.");
DEFINE_string(hlog, "", "File for an HdrHistogram interval log.");

namespace hello::performance {

FlagGroup output_flag_group() {
  return {"Results", {"threshold", "json", "csv", "html", "hlog"}};
}

report::Outputs read_outputs(unsigned rank) {
  report::Outputs outputs{FLAGS_json, FLAGS_csv, FLAGS_html, FLAGS_hlog};
  constexpr std::string_view kRank = "{rank}";
  for (std::string* name : {&outputs.json, &outputs.csv, &outputs.html, &outputs.hlog}) {
    for (std::size_t at = 0; (at = name->find(kRank)) != std::string::npos;)
      name->replace(at, kRank.size(), std::to_string(rank));
  }
  report::check_outputs(outputs);
  return outputs;
}

std::vector<stats::Threshold> read_thresholds() {
  return PARSE_FLAG(threshold, stats::parse_thresholds);
}

}  // namespace hello::performance
