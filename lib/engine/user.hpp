#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/response_check.hpp"
#include "http/client/call.hpp"

namespace hello::load {

class StreamReader;

/// The user wants to send a request, as soon as the pacer allows one.
struct Send {
  /// The user is part of the way through a round of steps. At a fixed rate such users go first, so that all
  /// steps are sent from the start of the run.
  bool continues_round = false;
  /// Users of one connection can send in a single write. Those that say `kMember` are held, and the wait is
  /// part of no latency, until one says `kLastMember`.
  enum class Batch : std::uint8_t { kNone, kMember, kLastMember } batch = Batch::kNone;
};

/// The user pauses. The pause is part of no latency.
struct Wait {
  Duration time{};
  bool is_thinking = true;  ///< Otherwise it waits for the server, which is part of the round's time.
};

/// The user has nothing more to send.
struct Done {
  /// Why, if the user would have gone on but cannot, as when data has run out. It lives as long as the
  /// workload.
  std::string_view reason;
};

using Action = std::variant<Send, Wait, Done>;

/// One request, and what makes its response valid. The user keeps both unchanged until `next` is called.
struct PreparedRequest {
  /// Null if the user has nothing to send after all. Nothing is recorded then, and `next` is called again.
  const http::ClientRequest* request = nullptr;
  const Expectation* expectation = nullptr;
  std::size_t step = 0;            ///< An index into the workload's `step_names`, if it has any.
  std::size_t origin = 0;          ///< Which of the workload's `UserTraits::origins` it goes to.
  StreamReader* reader = nullptr;  ///< Set if the response is a stream of messages.
  /// For a closed loop: the user's own code may have been slow, so its time is left out of the latency.
  bool restarts_clock = false;
  /// In place of `step`, if the workload's steps are `kNamedInRun`. Empty for a request of no step.
  std::string_view step_name;
};

/// A fault that a user's own check found in a response.
struct CheckFailure {
  std::string_view cause;  ///< Must be a string literal, or live as long.
  Mismatch mismatch;
  /// Where in the body, such as a JSON pointer. It comes from the user's file, so no secret is struck out of
  /// it.
  std::string_view place;
};

/// What a user's last request brought to an end. A round or a setup has failed if any of its steps has.
enum class Ended : std::uint8_t { kNothing, kRound, kFailedRound, kSetup, kFailedSetup };

/// What a user did with its last response, in words, for `performance try`.
struct StepAccount {
  std::vector<std::string> checks;  ///< Besides those of the expectation.
  std::vector<std::string> captures;
  std::vector<std::string> secrets;  ///< Not to be shown, in this step or any other.
  bool asks_again = false;
};

/// Decides what one simulated user sends, one request at a time. It knows no clock, socket or protocol, and
/// is used by one thread.
class User {
 public:
  virtual ~User() = default;

  /// Called at the start, and again each time that a request or a pause has ended.
  virtual Action next() { return Send{}; }

  /// What the last request brought to an end. In a run that counts rounds, it is called before `next`.
  virtual Ended ended(bool was_valid) { return was_valid ? Ended::kRound : Ended::kFailedRound; }

  /// The request in flight has been redirected to this place.
  virtual void on_redirected(std::size_t /*origin*/, std::string_view /*target*/) {}
  /// Called, if at all, when a request has ended and before `ended`.
  virtual StepAccount account() const { return {}; }

  /// Builds the request that `next` announced, at the moment when it is due. `number` counts from 0, and no
  /// other request of the job has it, in any thread or shard.
  virtual PreparedRequest prepare(std::uint64_t number) = 0;

  /// Called if the response met the expectation. If `next` comes without this call, the request failed.
  virtual std::optional<CheckFailure> check(const ResponseCheck& /*response*/) { return std::nullopt; }

  /// Called in place of `check` if a complete response did not meet the expectation.
  virtual void on_unexpected(const ResponseCheck& /*response*/) {}

  /// Called if a complete response to the request sent at `sent` failed the expectation or `check`. True if
  /// the user is polling and will ask again, so that this attempt is no failure.
  virtual bool retries(TimePoint /*sent*/, TimePoint /*now*/) { return false; }

  /// The user's own values that must not appear in a report.
  virtual std::vector<std::string> secrets() const { return {}; }
};

}  // namespace hello::load
