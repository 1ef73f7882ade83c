#pragma once

#include <functional>
#include <memory_resource>
#include <string>
#include <string_view>

#include "base/units.hpp"

namespace hello::notif {

/// Counts the memory that reading one body takes, and asks for it before it is used. A body can need dozens
/// of times its own size.
class Allowance final : public std::pmr::memory_resource {
 public:
  /// Is given the total that is now needed, and throws a Refusal if that cannot be had.
  using Lender = std::function<void(std::size_t total)>;

  /// What a body may take without asking.
  static constexpr std::size_t kFree = 2 * kMiB;

  /// With no lender, there is no limit.
  explicit Allowance(Lender lender) : lender_(std::move(lender)) {}

  /// For the next body.
  void reset() { taken_ = covered_ = peak_ = 0; }
  std::size_t peak() const { return peak_; }

  void take(std::size_t bytes) {
    taken_ += bytes;
    if (taken_ <= peak_) return;
    peak_ = taken_;
    if (peak_ > kFree && lender_) lender_(peak_);
  }
  /// For memory that has been freed, and so serves the next `take`.
  void give(std::size_t bytes) { taken_ -= bytes; }

  /// Pays for the one text that is being written, and for a copy: growing makes one, and so does a record.
  void cover(const std::string& output) {
    if (output.size() <= covered_) return;
    const std::size_t more = output.size() + kStep - covered_;
    covered_ += more;
    take(2 * more);
  }
  void cover_another_output() { covered_ = 0; }

  /// Has `append` write `text` to `output` in pieces, covering each, since escaping can multiply it.
  template <typename Append>
  void append(std::string& output, std::string_view text, const Append& append) {
    for (; text.size() > kPiece; text.remove_prefix(kPiece)) {
      append(output, text.substr(0, kPiece));
      cover(output);
    }
    append(output, text);
    cover(output);
  }

 private:
  static constexpr std::size_t kStep = 64 * kKiB;
  static constexpr std::size_t kPiece = 3 * 4 * kKiB;  ///< Base64 takes three bytes at a time.

  void* do_allocate(std::size_t size, std::size_t alignment) override {
    take(size);
    return std::pmr::new_delete_resource()->allocate(size, alignment);
  }
  void do_deallocate(void* block, std::size_t size, std::size_t alignment) override {
    std::pmr::new_delete_resource()->deallocate(block, size, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  Lender lender_;
  std::size_t taken_ = 0;
  std::size_t peak_ = 0;
  std::size_t covered_ = 0;
};

/// How many of `text`'s bytes are among `marks`. For estimating what a library will make of it.
std::size_t count_marks(std::string_view text, std::string_view marks);

}  // namespace hello::notif
