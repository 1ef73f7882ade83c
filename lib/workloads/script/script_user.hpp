#pragma once

#include <memory>

#include "base/units.hpp"
#include "workloads/http/request.hpp"

namespace hello::load::script {

class ScriptThread;

/// How the users of a run send what their script returns.
struct Sending {
  Expectation expectation;
  std::uint32_t users_per_connection = 1;
  bool is_open_loop = false;
  /// The script joins its requests, and a connection has a user for each. In a closed loop they send in one
  /// write, once all have their answers.
  bool is_joined = false;
};

/// The largest body that `response` is given.
inline constexpr std::size_t kLargestBody = 64 * kMiB;

/// What the users of one connection share.
class ScriptConnection;

/// Both arguments outlive it.
std::shared_ptr<ScriptConnection> make_connection(ScriptThread& thread, const Sending& sending);
std::unique_ptr<User> make_script_user(const RequestBasis& basis,
                                       std::shared_ptr<ScriptConnection> connection);

}  // namespace hello::load::script
