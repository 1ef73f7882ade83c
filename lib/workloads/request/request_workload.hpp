#pragma once

#include "engine/workload.hpp"

namespace hello::load {

/// The Content-Type that `--body` or `--body_file` has by default. Empty if there is no body.
std::string_view default_content_type(const WorkloadSettings& settings);

}  // namespace hello::load
