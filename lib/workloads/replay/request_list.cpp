#include "workloads/replay/request_list.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <span>
#include <utility>

namespace hello::load::replay {
namespace {

using Entry = RequestList::Entry;

constexpr std::int64_t kSecond = 1'000'000'000;

/// Reads sorted runs as one sorted list. Entries of the same time keep the log's order.
class Merger {
 public:
  Merger(const ScratchFile& file, std::uint64_t size, std::uint64_t run_size) : file_(file) {
    for (std::uint64_t start = 0; start < size; start += run_size) {
      runs_.push_back({start, std::min(size, start + run_size)});
      queue_next_of(runs_.size() - 1);
    }
  }

  bool is_at(std::int64_t time) const { return !heads_.empty() && heads_.top().first == time; }
  bool is_done() const { return heads_.empty(); }

  Entry take() {
    const std::size_t index = heads_.top().second;
    heads_.pop();
    const Entry entry = runs_[index].block.back();
    runs_[index].block.pop_back();
    queue_next_of(index);
    return entry;
  }

 private:
  struct Run {
    std::uint64_t unread;
    std::uint64_t end;
    std::vector<Entry> block;  ///< Its next entry is last.
  };
  using Head = std::pair<std::int64_t, std::size_t>;

  void queue_next_of(std::size_t index) {
    auto& [unread, end, block] = runs_[index];
    if (block.empty()) {
      block.resize(std::min<std::uint64_t>(512, end - unread));
      file_.read(unread * sizeof(Entry), std::as_writable_bytes(std::span(block)));
      std::ranges::reverse(block);
      unread += block.size();
    }
    if (!block.empty()) heads_.emplace(block.back().nanoseconds, index);
  }

  const ScratchFile& file_;
  std::vector<Run> runs_;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads_;
};

}  // namespace

void RequestList::add(const LogLine& line, std::uint32_t step) {
  const std::int64_t time = std::chrono::nanoseconds(line.time.time_since_epoch()).count();
  has_fractions_ = has_fractions_ || time % kSecond != 0;
  run_.push_back({time, targets_.size(), step, static_cast<std::uint16_t>(line.target.size()),
                  static_cast<std::uint16_t>(line.status)});
  targets_.append(std::as_bytes(std::span(line.target)));
  if (++size_ % run_size_ == 0) end_run();
}

void RequestList::end_run() {
  std::ranges::stable_sort(run_, {}, &Entry::nanoseconds);
  runs_->append(std::as_bytes(std::span(run_)));
  run_.clear();
}

void RequestList::sort() {
  end_run();
  run_.shrink_to_fit();
  runs_->flush();
  targets_.flush();
  // One goes ahead to count the requests of each time, which may be too many to hold.
  Merger ahead(*runs_, size_, run_size_);
  Merger behind(*runs_, size_, run_size_);
  std::optional<std::int64_t> start;
  std::int64_t time = 0;
  while (!ahead.is_done()) {
    const WallTime before{std::chrono::nanoseconds(std::exchange(time, ahead.take().nanoseconds))};
    const WallTime now{std::chrono::nanoseconds(time)};
    if (start && now - before > longest_silence_.second - longest_silence_.first)
      longest_silence_ = {before, now};
    start = start.value_or(time);
    std::int64_t count = 1;
    for (; ahead.is_at(time); ++count) ahead.take();
    for (std::int64_t i = 0; i < count; ++i) {
      Entry next = behind.take();
      next.nanoseconds += (has_fractions_ ? 0 : i * kSecond / count) - *start;
      entries_.append(std::as_bytes(std::span(&next, 1)));
    }
  }
  entries_.flush();
  runs_.reset();
  // As at a set rate, the last request takes its share of the time too.
  const std::int64_t span = time - start.value_or(0);
  const std::int64_t gap = has_fractions_ && span > 0
                               ? std::min(kSecond, span / static_cast<std::int64_t>(size_ - 1) + 1000)
                               : kSecond;
  log_seconds_ = static_cast<double>(span + gap) / kSecond;
}

Entry RequestList::entry(std::uint64_t position) const {
  Entry found;
  entries_.read(position * sizeof found, std::as_writable_bytes(std::span(&found, 1)));
  return found;
}

double RequestList::time_of(std::uint64_t position) const {
  return static_cast<double>(entry(position).nanoseconds) / kSecond / speed_;
}

void RequestList::append_target(const Entry& entry, std::string& out) const {
  out.resize(out.size() + entry.target_size);
  targets_.read(entry.target_at, std::as_writable_bytes(std::span(out).last(entry.target_size)));
}

}  // namespace hello::load::replay
