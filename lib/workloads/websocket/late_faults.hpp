#pragma once

#include "results/result.hpp"
#include "ws/client_settings.hpp"

namespace hello::load {

/// Counts the faults that WebSockets met when no request was left to fail for them. Each turns one of the
/// run's last valid requests into a failure. It takes them out of `remarks`, so the next run starts afresh.
void count_late_faults(http::ws::ClientSettings::Remarks& remarks, stats::Result& result);

}  // namespace hello::load
