#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "http/client/call.hpp"
#include "load/response_check.hpp"

namespace hello::load {

/// The user wants to send a request, as soon as the pacer allows one.
struct Send {
  /// The user is part of the way through a round of steps. At a fixed rate such users go first, so that all
  /// steps are sent from the start of the run.
  bool continues_round = false;
};

/// The user pauses. The pause is part of no latency.
struct Wait {
  Duration time{};
};

/// The user has nothing more to send.
struct Done {};

using Action = std::variant<Send, Wait, Done>;

/// One request, and what makes its response valid. The user keeps both unchanged until `next` is called.
struct PreparedRequest {
  const http::ClientRequest* request = nullptr;
  const Expectation* expectation = nullptr;
  std::size_t step = 0;  ///< An index into the workload's `step_names`, if it has any.
};

/// A fault that a user's own check found in a response.
struct CheckFailure {
  std::string_view cause;  ///< Must be a string literal, or live as long.
  Mismatch mismatch;
};

/// Decides what one simulated user sends, one request at a time. It knows no clock, socket or protocol, and
/// is used by one thread.
class User {
 public:
  virtual ~User() = default;

  /// Called at the start, and again each time that a request or a pause has ended.
  virtual Action next() { return Send{}; }

  /// Builds the request that `next` announced, at the moment when it is due. `number` counts from 0, and no
  /// other request of the job has it, in any thread or shard.
  virtual PreparedRequest prepare(std::uint64_t number) = 0;

  /// Called if the response met the expectation. If `next` comes without this call, the request failed.
  virtual std::optional<CheckFailure> check(const ResponseCheck& /*response*/) { return std::nullopt; }

  /// The user's own values that must not appear in a report.
  virtual std::vector<std::string> secrets() const { return {}; }
};

}  // namespace hello::load
