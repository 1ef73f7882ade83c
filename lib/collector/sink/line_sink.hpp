#pragma once

#include <memory>

#include "collector/sink/output.hpp"
#include "collector/sink/sink.hpp"

namespace hello::sink {

enum class LineForm : bool { kRecord, kKeySpaceRecord };

/// Writes a line for each record, on a thread of its own. All the records that arrive during one append share
/// the next, and so share its sync.
std::unique_ptr<Sink> make_line_sink(std::unique_ptr<Output> output, const Settings& settings,
                                     LineForm form = LineForm::kRecord);

}  // namespace hello::sink
