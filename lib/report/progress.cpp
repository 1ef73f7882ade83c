#include "report/progress.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"
#include "stats/metric.hpp"

namespace hello::report {

std::string progress_line(const stats::Progress& progress) {
  std::string line = fmt::format("{} {:.0f} s", progress.phase, progress.seconds);
  if (progress.fraction_done) {
    const double done = std::clamp(*progress.fraction_done, 0.0, 1.0);
    line += fmt::format(" [{:<10}] {}%", std::string(static_cast<std::size_t>(done * 10), '#'),
                        static_cast<int>(done * 100));
  }
  line += fmt::format("  {} valid  {} failed  {}/s", format_count(progress.valid),
                      format_count(progress.failed), stats::format_figure(progress.recent_rate));
  if (progress.recent_messages != 0)
    line += fmt::format("  {} messages/s", format_count(progress.recent_messages));
  // A line that wraps cannot be redrawn in place.
  return line.substr(0, 79);
}

}  // namespace hello::report
