#include "engine/ledger/step_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "base/text.hpp"
#include "base/units.hpp"
#include "engine/workload.hpp"
#include "results/step_tallies.hpp"

namespace hello::load {
namespace {

constexpr std::size_t kMostNameBytes = 256 * kMiB;
constexpr std::size_t kMostNamesSeenByThread = 65'536;
constexpr std::size_t kLongestShownName = 2000;

}  // namespace

void StepTable::Tally::add_latency(Duration latency, bool counts_for_mean) {
  const std::int64_t ns = std::max<std::int64_t>(0, latency.count());
  std::int64_t longest = longest_ns_.load(std::memory_order_relaxed);
  while (longest < ns && !longest_ns_.compare_exchange_weak(longest, ns, std::memory_order_relaxed)) {
  }
  if (!counts_for_mean) return;
  samples_.fetch_add(1, std::memory_order_relaxed);
  sum_ns_.fetch_add(ns, std::memory_order_relaxed);
}

stats::StepTally StepTable::Tally::read(std::string name) const {
  const auto divisor = static_cast<std::int64_t>(std::max<std::uint64_t>(1, samples_));
  return {std::move(name), valid_, not_valid_, samples_, Duration(sum_ns_ / divisor), Duration(longest_ns_)};
}

StepTable::Entry* StepTable::Finder::find(std::size_t index, std::string_view name) {
  if (table_.is_listed_) return &table_.entries_[index];
  if (name.empty()) return nullptr;
  if (const auto known = seen_.find(name); known != seen_.end()) return known->second;
  Entry& entry = table_.find_or_add(name);
  if (seen_.size() < kMostNamesSeenByThread) seen_.emplace(entry.name, &entry);
  return &entry;
}

std::string StepTable::Finder::row_name(std::size_t row) const {
  const std::lock_guard lock(table_.mutex_);
  return table_.row_names_[row];
}

std::unique_ptr<StepTable> StepTable::make(const Workload& workload,
                                           const std::vector<std::string>& limited) {
  const Workload::Steps kind = workload.traits.steps;
  if (kind == Workload::Steps::kFew) return nullptr;
  auto table = std::make_unique<StepTable>();
  table->limited_ = limited;
  table->is_listed_ = kind == Workload::Steps::kMany;
  if (!table->is_listed_) return table;
  for (std::string& name : workload.step_names()) table->add(std::move(name), /*has_row=*/false);
  return table;
}

StepTable::Entry& StepTable::add(std::string name, bool has_row) {
  Entry& entry = entries_.emplace_back();
  entry.name = std::move(name);
  if (has_row || std::ranges::find(limited_, trim(entry.name)) != limited_.end()) {
    entry.row = row_names_.size();
    row_names_.push_back(printable(entry.name, kLongestShownName));
  }
  return entry;
}

StepTable::Entry& StepTable::find_or_add(std::string_view name) {
  const std::lock_guard lock(mutex_);
  if (const auto known = by_name_.find(name); known != by_name_.end()) return *known->second;
  name_bytes_ += name.size();
  if (entries_.size() == kMostSteps || name_bytes_ > kMostNameBytes) {
    throw std::runtime_error(fmt::format(
        "the run has named more than {} steps, or {} of names; give requests of one kind one name",
        format_count(kMostSteps), format_size(kMostNameBytes)));
  }
  Entry& entry = add(std::string(name), entries_.size() < stats::kMostFullSteps);
  by_name_.emplace(entry.name, &entry);
  return entry;
}

void StepTable::finish(stats::Result& result) const {
  // A listed step that no thread sent has no row yet.
  while (result.steps.size() < row_names_.size())
    result.steps.push_back({.name = row_names_[result.steps.size()]});
  result.steps.erase(result.steps.begin() + kNoRow);

  stats::TalliedSteps tallied;
  for (const Entry& entry : entries_) {
    if (entry.row != kNoRow) continue;
    ++tallied.count;
    stats::StepTally tally = entry.tally.read({});
    if (tally.longest < Duration::zero()) {
      ++tallied.never_sent;
      continue;
    }
    tallied.not_valid += tally.not_valid;
    tallied.longest = std::max(tallied.longest, tally.longest);
    if (tally.not_valid != 0) {
      const double rate =
          static_cast<double>(tally.not_valid) / static_cast<double>(tally.valid + tally.not_valid);
      tallied.highest_error_rate = std::max(tallied.highest_error_rate, rate);
    }
    tally.name = printable(entry.name, kLongestShownName);
    tallied.notable.push_back(std::move(tally));
    if (tallied.notable.size() == 20 * stats::kMostNotableSteps) stats::keep_notable(tallied.notable);
  }
  stats::keep_notable(tallied.notable);
  if (tallied.count != 0) result.tallied_steps = std::move(tallied);
}

}  // namespace hello::load
