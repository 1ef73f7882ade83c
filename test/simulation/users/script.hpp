#pragma once

#include <vector>

#include "base/random.hpp"
#include "evidence.hpp"

namespace hello::simulation::users {

/// What the server means to write in answer to one request. That depends on who asks and when, but never on
/// the load, so a user is treated alike however the job is split.
class Script {
 public:
  struct Line {
    Duration pause;  ///< Since the line before.
    Piece piece;
  };

  /// `hop` counts the redirects that the turn has followed.
  Script(const Trial& trial, const Visit& visit, std::size_t turn, std::size_t hop, TimePoint now);

  /// Whether the response is a stream with an error for its status.
  bool is_error_stream() const { return endless_ == Piece::kErrorText; }
  bool is_silent() const { return mood_ == Mood::kSilent; }

  /// Empty once the server has no more to say.
  std::optional<Line> next();

 private:
  enum class Mood { kWell, kFailing, kRefusing, kQuiet, kSilent };

  void plan_reply(const Crowd& crowd, bool is_pending);
  void plan_stream(const Crowd& crowd);

  Random random_;
  Mood mood_ = Mood::kWell;
  Duration longest_pause_{};
  std::vector<Piece> pieces_;
  std::optional<Piece> endless_;  ///< Follows them again and again.
  std::size_t position_ = 0;
};

}  // namespace hello::simulation::users
