#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "base/clock.hpp"
#include "base/descriptor.hpp"

namespace hello {

/// Text on its way to a reader that may stop reading, written by a thread of its own. Any thread may call it.
/// Never destroy one, since that thread may still be blocked when the process ends.
class OutputQueue {
 public:
  struct Limits {
    std::size_t bytes;
    Duration patience;  ///< How long `offer` waits for a reader that takes nothing.
  };

  /// It writes to a copy of `descriptor`.
  OutputQueue(int descriptor, Limits limits);

  /// Whether `descriptor` leads to the same pipe, terminal or file. It takes no lock, so it is safe after a
  /// fork.
  bool leads_to(int descriptor) const;

  /// Never waits, and never drops the text.
  void add(std::string_view text);
  /// Drops the text if the queue stays full. How much was dropped is written once the reader is back.
  void offer(std::string_view text);

  bool is_empty();
  /// Waits until all is written. Returns false as soon as the reader has taken nothing for a second.
  bool drain();
  /// The errno of the latest write, or 0.
  int error();

 private:
  void push(std::string text);
  bool wait_until_under(std::unique_lock<std::mutex>& lock, std::size_t bytes, Duration patience);
  [[noreturn]] void write_for_ever();

  const Descriptor destination_;
  const Limits limits_;
  std::pair<std::uint64_t, std::uint64_t> device_and_inode_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> texts_;  ///< The first stays here while it is being written.
  std::size_t queued_bytes_ = 0;
  std::uint64_t dropped_lines_ = 0;
  int error_ = 0;
  TimePoint last_progress_;
};

}  // namespace hello
