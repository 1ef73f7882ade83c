#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "workloads/replay/request_list.hpp"

namespace hello::load::replay {

/// The requests with one method whose paths differ only in ids.
struct LoggedStep {
  std::string name;  ///< Empty for those that came when the log had shown too many different paths.
  bool is_head = false;
  std::uint64_t requests = 0;
};

/// What can be sent again of an access log. Each status is the one to expect.
struct AccessLog {
  std::shared_ptr<RequestList> requests;
  std::vector<LoggedStep> steps;
  std::string left_out;        ///< A sentence, or empty.
  std::uint32_t checksum = 0;  ///< Of the times, statuses and steps, which hold no secret.
};

/// The file may be gzipped. Throws a UsageError.
AccessLog read_access_log(const std::string& path, double speed);

}  // namespace hello::load::replay
