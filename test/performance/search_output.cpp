#include "search_output.hpp"

#include <fmt/format.h>

namespace hello::performance {

load::MaxRate search_and_print(Loader& loader, std::FILE* out) {
  bool has_heading = false;
  const auto print_step = [&](const stats::SearchStep& step) {
    if (!std::exchange(has_heading, true))
      fmt::print(out, "{:>12} {:>12} {:>10}  outcome\n",
                 loader.plan().config.contains("user_rate") ? "users/s" : "asked/s", "valid/s", "p99");
    fmt::print(out, "{:>12} {:>12} {:>10}  {}\n", load::format_rate(step.asked_rate),
               load::format_rate(step.valid_rate), step.p99 ? format_duration(*step.p99) : "n/a",
               step.outcome);
    std::fflush(out);
  };
  load::MaxRate found = load::find_max_rate(
      loader.plan(), {.run = std::bind_front(&Loader::run, &loader),
                      .is_interrupted = [&] { return loader.signal_status().has_value(); },
                      .on_step = print_step});
  if (!found.stop_reason.empty()) fmt::print(out, "The search stops here: {}\n", found.stop_reason);
  if (found.rate) {
    fmt::print(out, "\nHighest rate that meets the thresholds: {} {}.\n", load::format_rate(*found.rate),
               stats::searched_unit(loader.plan().config));
  } else {
    fmt::print(out, "\nNo rate was confirmed to meet the thresholds.\n");
  }
  if (!found.bottleneck.empty()) fmt::print(out, "{}\n", found.bottleneck);
  fmt::print(out, "\n");
  std::fflush(out);
  return found;
}

}  // namespace hello::performance
