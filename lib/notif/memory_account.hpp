#pragma once

#include <functional>
#include <memory_resource>
#include <string>
#include <string_view>

#include "base/units.hpp"

namespace hello::notif {

/// Counts the memory that decoding one body takes, which can be dozens of times the body's size. It is
/// reserved from the server's memory budget before it is used.
class MemoryAccount final : public std::pmr::memory_resource {
 public:
  /// Reserves `total` bytes in all for the body, or throws a Refusal.
  using Reserve = std::function<void(std::size_t total)>;

  /// Bytes that a body may take without a reservation.
  static constexpr std::size_t kUnreserved = 2 * kMiB;

  /// With an empty `reserve`, there is no limit.
  explicit MemoryAccount(Reserve reserve) : reserve_(std::move(reserve)) {}

  /// For the next body.
  void reset() { charged_ = output_charged_ = peak_ = 0; }
  std::size_t charged() const { return charged_; }
  std::size_t peak() const { return peak_; }

  void charge(std::size_t bytes) {
    charged_ += bytes;
    if (charged_ <= peak_) return;
    if (charged_ > kUnreserved && reserve_) reserve_(charged_);
    peak_ = charged_;  // Not before, or a refused amount would count as reserved.
  }
  /// For memory that has been freed. The reservation stays, and serves later charges.
  void release(std::size_t bytes) { charged_ -= bytes; }

  /// Charges for what `output` has grown by, twice over: it is copied when it grows, and into the record.
  /// It follows one output at a time.
  void charge_output(const std::string& output) {
    if (output.size() <= output_charged_) return;
    const std::size_t more = output.size() + kStep - output_charged_;
    output_charged_ += more;
    charge(2 * more);
  }
  void start_another_output() { output_charged_ = 0; }

  /// Has `append` write `text` to `output` in pieces, charging for each, since escaping can multiply it.
  template <typename Append>
  void append(std::string& output, std::string_view text, const Append& append) {
    for (; text.size() > kPiece; text.remove_prefix(kPiece)) {
      append(output, text.substr(0, kPiece));
      charge_output(output);
    }
    append(output, text);
    charge_output(output);
  }

 private:
  static constexpr std::size_t kStep = 64 * kKiB;
  static constexpr std::size_t kPiece = 3 * 4 * kKiB;  ///< Base64 takes three bytes at a time.

  void* do_allocate(std::size_t size, std::size_t alignment) override {
    charge(size);
    return std::pmr::new_delete_resource()->allocate(size, alignment);
  }
  void do_deallocate(void* block, std::size_t size, std::size_t alignment) override {
    std::pmr::new_delete_resource()->deallocate(block, size, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  Reserve reserve_;
  std::size_t charged_ = 0;
  std::size_t peak_ = 0;
  std::size_t output_charged_ = 0;
};

}  // namespace hello::notif
