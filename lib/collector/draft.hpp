#pragma once

#include <string>
#include <string_view>

#include "collector/context.hpp"
#include "collector/sink/spool.hpp"
#include "notif/record.hpp"

// A UDP notification whose modules are still loading goes into the spool as a draft, which is the body as it
// came. So it is as safe as a record, and keeps its place among them.

namespace hello::server {

/// `reception` must have an encoding and ids. Its subscription counts only if the body `is_decoded`.
std::string write_draft(std::string_view body, const notif::Reception& reception, bool is_decoded);

/// Checks each draft once its modules have loaded, and counts it. `context.memory` must be for it alone.
sink::Spool::Finisher make_draft_finisher(const CollectorContext& context);

}  // namespace hello::server
