#pragma once

#include <atomic>
#include <cstdint>

#include "base/units.hpp"

namespace hello::http {

/// The memory that all of a server's threads may hold for requests.
class MemoryBudget {
 public:
  explicit MemoryBudget(std::uint64_t limit) : limit_(static_cast<std::int64_t>(limit)) {}

  std::uint64_t used() const { return used_.load(std::memory_order_relaxed); }

  /// One thread's access. It draws 64 KiB ahead, so that small requests never touch the shared counter.
  class Share {
   public:
    explicit Share(MemoryBudget& budget) : budget_(budget) {}

    /// For making another thread's share. Bytes that one share takes may be given back to another.
    MemoryBudget& budget() const { return budget_; }

    bool has(std::size_t bytes) { return in_hand_ >= static_cast<std::int64_t>(bytes) || draw(bytes); }

    /// Takes `bytes` whether they are there or not.
    void take(std::size_t bytes) { in_hand_ -= static_cast<std::int64_t>(bytes); }

    void give(std::size_t bytes) {
      in_hand_ += static_cast<std::int64_t>(bytes);
      if (in_hand_ > 4 * kStep) settle(kStep);
    }

    /// Hands back all but `keep`.
    void settle(std::int64_t keep = 0) {
      budget_.used_.fetch_sub(in_hand_ - keep, std::memory_order_relaxed);
      in_hand_ = keep;
    }

   private:
    static constexpr std::int64_t kStep = 64 * kKiB;

    bool draw(std::size_t bytes) {
      const std::int64_t needed = static_cast<std::int64_t>(bytes) - in_hand_;
      std::int64_t used = budget_.used_.load(std::memory_order_relaxed);
      std::int64_t drawn = 0;
      do {
        drawn = std::min(needed + kStep, budget_.limit_ - used);
        if (drawn < needed) return false;
      } while (!budget_.used_.compare_exchange_weak(used, used + drawn, std::memory_order_relaxed));
      in_hand_ += drawn;
      return true;
    }

    MemoryBudget& budget_;
    std::int64_t in_hand_ = 0;
  };

  /// A part of the budget, given back on destruction.
  class Claim {
   public:
    explicit Claim(Share& share) : share_(share) {}
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim() { set(0); }

    std::size_t size() const { return size_; }

    /// Returns false, and changes nothing, if the budget cannot cover it.
    [[nodiscard]] bool try_set(std::size_t bytes) {
      if (bytes > size_ && !share_.has(bytes - size_)) return false;
      set(bytes);
      return true;
    }

    void set(std::size_t bytes) {
      share_.take(bytes);
      share_.give(size_);
      size_ = bytes;
    }

   private:
    Share& share_;
    std::size_t size_ = 0;
  };

 private:
  const std::int64_t limit_;
  std::atomic<std::int64_t> used_ = 0;
};

}  // namespace hello::http
