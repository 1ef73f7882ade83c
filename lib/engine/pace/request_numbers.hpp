#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <optional>

namespace hello::load {

/// Numbers a process's requests, and keeps to their count exactly, however its threads share the work.
class RequestNumbers {
 public:
  /// `users` is how many requests can be in flight at once, in all threads.
  explicit RequestNumbers(std::uint64_t users) : users_(users) {}

  /// Allows `count` more. No thread may be taking any, and each must `forget` those that it holds.
  void allow(std::uint64_t count) { end_ = next_ + count; }

  /// One thread's access. It takes numbers in batches, which shrink towards the end so that all threads end
  /// together.
  class Batch {
   public:
    explicit Batch(RequestNumbers& numbers) : numbers_(numbers) {}

    std::optional<std::uint64_t> take() {
      if (next_ == end_ && !refill()) return std::nullopt;
      return next_++;
    }

    bool exhausted() const { return next_ == end_ && numbers_.next_ >= numbers_.end_; }
    void forget() { next_ = end_; }

   private:
    bool refill() {
      const std::uint64_t limit = numbers_.end_;
      const std::uint64_t left = limit - std::min(limit, numbers_.next_.load(std::memory_order_relaxed));
      if (left == 0) return false;
      const std::uint64_t size = std::clamp<std::uint64_t>(left / (4 * numbers_.users_), 1, 256);
      next_ = std::min(limit, numbers_.next_.fetch_add(size, std::memory_order_relaxed));
      end_ = std::min(limit, next_ + size);
      return next_ < end_;
    }

    RequestNumbers& numbers_;
    std::uint64_t next_ = 0;
    std::uint64_t end_ = 0;
  };

 private:
  const std::uint64_t users_;
  std::atomic<std::uint64_t> next_ = 0;
  std::atomic<std::uint64_t> end_ = UINT64_MAX;
};

}  // namespace hello::load
