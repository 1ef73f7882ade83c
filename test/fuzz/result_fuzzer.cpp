#include <cstdlib>

#include "../unit/judge/sample_result.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "judge/verdict.hpp"
#include "report/comparison.hpp"
#include "report/run_report.hpp"
#include "report/sweep_report.hpp"
#include "results/merge.hpp"
#include "results/result_files.hpp"
#include "results/result_json.hpp"

namespace hello {
namespace {

stats::Result good_result(std::uint32_t rank) {
  stats::Result result = stats::sample_result({5, 6, 7}, Duration(100));
  result.config["threshold"] = "p99<1s,*:error_rate<1%";
  result.shard = {rank, 2, 0.1};
  result.errors["status"] = {1, 0.5, "200", "503"};
  result.steps.push_back({"step", {1}, result.latency, result.latency, result.latency, true});
  result.failed_latency = result.first_byte = result.latency;
  result.outage_seconds = result.failing_seconds = 0.5;
  result.connection_time = {1, 2, 3, 4};
  result.search = {{5, 5, Duration(100), true, "passed"}};
  result.server = {1, 1};
  result.link = {1'000'000, 1, 1};
  result.study = {{{"rate", std::to_string(rank + 1)}}, 1, "link"};
  return result;
}

/// Each line of `edits` is two bytes that pick a member, then its new value. Random bytes alone would hardly
/// ever make a result.
std::string edited_result(std::string_view edits) {
  static const std::string good = to_json(good_result(0));
  std::string text = good;
  while (!edits.empty()) {
    const std::string_view edit = take_until(edits, '\n');
    if (edit.size() < 3) continue;
    const auto byte = [&](std::size_t at) { return std::size_t{static_cast<unsigned char>(edit[at])}; };
    const std::size_t colon = text.find("\":", (byte(0) << 8 | byte(1)) % text.size());
    if (colon != std::string::npos)
      text.replace(colon + 2, text.find_first_of(",}", colon) - colon - 2, edit.substr(2));
  }
  return text;
}

void report_on(const std::string& text) {
  std::vector<stats::Result> results;
  try {
    results = stats::find_results(text);
    thresholds_of(results.front());
  } catch (const UsageError&) {
    return;
  }
  const stats::Result& result = results.front();
  const stats::Verdict verdict = judge(result, thresholds_of(result));
  if (to_json(stats::from_json(to_json(result))) != to_json(result)) std::abort();
  report::SweepBuilder builder;
  builder.add(result, "a");
  builder.add(good_result(1), "b");
  const report::Sweep sweep = std::move(builder).finish();
  const std::string pages =
      report::run_page(result, verdict) + report::sweep_page(sweep) + report::run_junit(result, verdict);
  const std::string shown = pages + report::run_text(result, verdict) + report::intervals_csv(result) +
                            report::intervals_hlog(result) + report::sweep_text(sweep) +
                            report::sweep_csv(sweep) + report::run_markdown(result, verdict) +
                            report::comparison_text(stats::compare_saved({{"", {good_result(1)}, {result}}},
                                                                         stats::RegressionLimits("5%")));
  if (shown.find('\x1b') != std::string::npos || pages.find("<x") != std::string::npos) std::abort();
  try {
    stats::ShardMerger merger;
    merger.add(result, "a");
    merger.add(good_result(1), "b");
    to_json(merger.merged());
  } catch (const UsageError&) {
    return;
  }
}

}  // namespace
}  // namespace hello

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string input(reinterpret_cast<const char*>(data), size);
  hello::report_on(input);
  hello::report_on(hello::edited_result(input));
  return 0;
}
