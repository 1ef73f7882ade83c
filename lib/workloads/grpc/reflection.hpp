#pragma once

#include <string>
#include <vector>

#include "workloads/grpc/calls.hpp"

namespace hello::load::grpc {

/// Asks the server for the descriptor of the file that declares the settings' service, and for those of all
/// its imports. Blocks. Throws a UsageError if the server has no such service, and otherwise a StartError.
std::vector<std::string> files_from_reflection(const CallSettings& settings, const http::Target& target);

}  // namespace hello::load::grpc
