#pragma once

#include <cstdint>
#include <optional>

#include "workloads/http/response_check.hpp"

namespace hello::load {

/// Checks that the numbers of a stream's messages rise, from wherever they start. It keeps only
/// the first fault, in constant memory.
class MessageSequence {
 public:
  enum class Gaps : bool { kFail, kPass };

  MessageSequence() = default;
  explicit MessageSequence(Gaps gaps) : gaps_(gaps) {}

  void add(std::uint64_t number) {
    if (has_begun_ && number == highest_ + 1) [[likely]] {
      highest_ = number;
      return;
    }
    add_out_of_turn(number);
  }

  /// `missing`, `duplicate` or `out_of_order`. A skipped number is missing until it arrives, and is then out
  /// of order.
  std::optional<CheckFailure> fault() const;

 private:
  enum class State : std::uint8_t { kInOrder, kSkipped, kDuplicate, kOutOfOrder };

  void add_out_of_turn(std::uint64_t number);

  std::uint64_t first_ = 0;
  std::uint64_t highest_ = 0;
  // At the first fault, `got_` came after `before_`.
  std::uint64_t before_ = 0;
  std::uint64_t got_ = 0;
  State state_ = State::kInOrder;
  bool has_begun_ = false;
  Gaps gaps_ = Gaps::kFail;
};

}  // namespace hello::load
