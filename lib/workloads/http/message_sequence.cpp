#include "workloads/http/message_sequence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace hello::load {

void MessageSequence::add_out_of_turn(std::uint64_t number) {
  if (!std::exchange(has_begun_, true)) {
    first_ = highest_ = number;
    return;
  }
  const std::uint64_t previous = std::exchange(highest_, std::max(highest_, number));
  if (state_ == State::kSkipped && number > before_ && number < got_) {
    state_ = State::kOutOfOrder;
    before_ = std::exchange(got_, number);
    return;
  }
  const bool skip_was_harmless = state_ == State::kSkipped && gaps_ == Gaps::kPass && number <= previous;
  if (state_ != State::kInOrder && !skip_was_harmless) return;
  const bool was_seen = number == previous || (state_ == State::kInOrder && number >= first_);
  state_ = number > previous ? State::kSkipped : was_seen ? State::kDuplicate : State::kOutOfOrder;
  before_ = previous;
  got_ = number;
}

std::optional<CheckFailure> MessageSequence::fault() const {
  if (state_ == State::kInOrder || (state_ == State::kSkipped && gaps_ == Gaps::kPass)) return std::nullopt;
  const std::string_view cause = state_ == State::kSkipped     ? "missing"
                                 : state_ == State::kDuplicate ? "duplicate"
                                                               : "out_of_order";
  return CheckFailure{
      cause,
      {gaps_ == Gaps::kFail ? "messages whose numbers count up by one" : "messages whose numbers rise",
       fmt::format("number {} after {}", got_, before_)}};
}

}  // namespace hello::load
