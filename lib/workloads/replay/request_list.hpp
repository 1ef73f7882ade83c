#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/pace/timetable.hpp"
#include "workloads/replay/log_line.hpp"
#include "workloads/replay/scratch_file.hpp"

namespace hello::load::replay {

/// A log's requests in the order of their times. They stay on disk, so their number costs no memory.
class RequestList final : public Timetable {
 public:
  struct Entry {
    std::int64_t nanoseconds = 0;  ///< Once it is sorted, from the first request.
    std::uint64_t target_at = 0;
    std::uint32_t step = 0;
    std::uint16_t target_size = 0;
    std::uint16_t status = 0;
  };

  static constexpr std::size_t kLongestTarget = UINT16_MAX;

  /// Time passes `speed` times as fast as in the log. `run_size` entries are sorted in memory at once.
  explicit RequestList(double speed, std::size_t run_size = 1 << 18) : speed_(speed), run_size_(run_size) {}

  void add(const LogLine& line, std::uint32_t step);
  /// Ends the adding. In a log of whole seconds, it spreads each second's requests evenly over that second.
  void sort();

  std::uint64_t size() const override { return size_; }
  double time_of(std::uint64_t position) const override;
  double seconds() const override { return log_seconds_ / speed_; }

  /// The two logged times, with none between them, that are furthest apart.
  std::pair<WallTime, WallTime> longest_silence() const { return longest_silence_; }

  Entry entry(std::uint64_t position) const;
  void append_target(const Entry& entry, std::string& out) const;

 private:
  void end_run();

  double speed_;
  std::size_t run_size_;
  std::uint64_t size_ = 0;
  double log_seconds_ = 0;
  std::pair<WallTime, WallTime> longest_silence_;
  bool has_fractions_ = false;
  std::vector<Entry> run_;
  std::optional<ScratchFile> runs_{std::in_place};  ///< Each run is in order by itself.
  ScratchFile entries_;
  ScratchFile targets_;
};

}  // namespace hello::load::replay
