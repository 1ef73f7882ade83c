#include "judge/compare/paired.hpp"

#include <algorithm>
#include <utility>

#include "judge/blame.hpp"

namespace hello::stats {
namespace {

/// The same code in two processes differs for good, by this much as a standard error.
constexpr double kLuckOfProcess = 0.007;

constexpr double kTrimmed = 0.2;
constexpr std::size_t kFewestBlocks = 5;
constexpr std::size_t kBatches = 12;
constexpr std::size_t kFewestWitnesses = 3;
constexpr double kFewestToVanish = 20;

/// For a figure that has too few blocks, whose samples then stand alone.
constexpr Estimate kLuckOfFewSamples{0, 0.05};

bool fill_a_block(const ComparedFigure& figure, const std::array<ComparedFigure::Tally, 2>& sides) {
  const auto& [old_side, new_side] = sides;
  if (!figure.metric.samples) {
    const double least = figure.metric.unit == Metric::Unit::kPerSecond ? 5 : 1e-9;
    return std::min(old_side.amount, new_side.amount) >= least && std::min(old_side.base, new_side.base) > 0;
  }
  const double beyond = 1 - figure.metric.percent.value_or(0) / 100;
  const auto samples = static_cast<double>(std::min(old_side.times.count(), new_side.times.count()));
  return samples >= (beyond < 0.5 ? 3 / std::max(beyond, 1e-9) : 1);
}

}  // namespace

void PairedSamples::find_figures(const Pair& pair) {
  for (const Result& side : pair) limits_.add_figures(side, figures_);
  series_.resize(figures_.size());
}

void PairedSamples::add_warmup(const Pair& pair) {
  find_figures(pair);
  for (std::size_t i = 0; i < figures_.size(); ++i) {
    if (figures_[i].step.empty()) continue;
    for (const std::size_t side : {0, 1}) series_[i].warmup[side].add(figures_[i].tally(pair[side]));
  }
}

void PairedSamples::add(const Pair& pair) {
  find_figures(pair);
  seconds_ += pair[0].seconds;
  busy_seconds_ += pair[0].seconds * pair[0].busiest_thread;
  for (std::size_t i = 0; i < figures_.size(); ++i) {
    const ComparedFigure& figure = figures_[i];
    Series& series = series_[i];
    for (const std::size_t side : {0, 1}) {
      const ComparedFigure::Tally tally = figure.tally(pair[side]);
      series.total[side].add(tally);
      series.pending[side].add(tally);
    }
    if (figure.is_share() || !fill_a_block(figure, series.pending)) continue;
    Block block{.processes = processes_};
    std::array<double, 2> values{};
    for (const std::size_t side : {0, 1}) {
      const ComparedFigure::Tally tally = std::exchange(series.pending[side], {});
      values[side] = std::max(1e-9, *figure.value_of(tally));
      block.bases[side] = figure.metric.samples ? static_cast<double>(tally.times.count()) : tally.base;
      block.amounts[side] = values[side] * block.bases[side];
    }
    block.log_ratio = std::log(values[1] / values[0]);
    series.blocks.push_back(block);
  }
}

/// With several processes on each side, their own scatter may show more luck than is usual.
Estimate PairedSamples::luck_of_processes(const std::vector<Block>& blocks, const Estimate& within) const {
  std::vector<double> means;
  for (std::size_t number = 1; number <= processes_; ++number) {
    std::vector<double> own;
    for (const Block& block : blocks) {
      if (block.processes == number) own.push_back(block.log_ratio);
    }
    if (own.size() >= kFewestBlocks) means.push_back(trimmed_mean(own, kTrimmed).value);
  }
  const double usual =
      kLuckOfProcess / std::sqrt(static_cast<double>(std::max<std::size_t>(1, means.size())));
  if (means.size() < 2) return {0, usual};
  const double between = trimmed_mean(means, 0).error;
  return {0, std::sqrt(std::max(usual * usual, between * between - within.error * within.error))};
}

void PairedSamples::measure(Change& change, const Series& series, const Risks& risks,
                            bool are_neighbours) const {
  const ComparedFigure& figure = change.figure;
  const bool is_of_setup = !figure.value_of(series.total[0]) && !figure.value_of(series.total[1]);
  const auto& [old_side, new_side] = is_of_setup ? series.warmup : series.total;
  change.before = figure.value_of(old_side);
  change.after = figure.value_of(new_side);
  if (!change.before || !change.after) return;
  if (figure.is_share()) return change.set_difference(old_side, new_side, risks);
  if (*change.after == 0 && old_side.amount >= kFewestToVanish) change.change = change.low = change.high = -1;
  if (*change.before <= 0 || *change.after <= 0) return;
  double overall = *change.after / *change.before;
  const std::vector<Block>& blocks = series.blocks;
  if (blocks.size() < kFewestBlocks || figure.metric.rank == 100) {
    const auto sampling = [&](const ComparedFigure::Tally& side) {
      return figure.metric.samples ? sampling_error(side.times, figure.metric.rank) : Estimate{0, HUGE_VAL};
    };
    change.set_ratio(
        Estimate{std::log(overall)} + sampling(old_side) + sampling(new_side) + kLuckOfFewSamples, risks);
    if (is_of_setup || change.least_worsening() <= 0) return;
    // One bad spell spoils many samples at once. So it is shown to be worse only as far as a few blocks
    // agree.
    std::vector<Block> worst = blocks;
    std::ranges::sort(worst, std::greater(),
                      [&](const Block& block) { return change.worsening(block.log_ratio); });
    const double agreed = worst.size() < kFewestWitnesses ? 0 : worst[kFewestWitnesses - 1].log_ratio;
    return change.concede(change.worsening(agreed) > 0 ? std::exp(agreed) : 1 + change.worsening(1e-6));
  }

  std::vector<double> ratios;
  std::ranges::transform(blocks, std::back_inserter(ratios), &Block::log_ratio);
  if (are_neighbours) ratios = batch_means(ratios, kBatches);
  const Estimate typical = trimmed_mean(ratios, kTrimmed);
  const Estimate luck = luck_of_processes(blocks, typical);
  const Risks halved{risks.of_false_failure / 2, risks.of_false_pass};
  change.set_ratio(typical + luck, halved);

  // Trimming forgives a few bad blocks, which is right if the machine made them. A server that stalls now and
  // then makes them on one side only, and they then show in the plain mean and in the totals.
  Change plain = change;
  plain.set_ratio(trimmed_mean(batch_means(ratios, kBatches), 0) + luck, halved);
  if (plain.least_worsening() > std::max(change.least_worsening(), change.worsening(*change.change)))
    change = plain;
  if (figure.metric.percent == 50) return;
  if (!figure.metric.percent) {
    const auto wildest =
        std::ranges::max_element(blocks, {}, [](const Block& block) { return std::abs(block.log_ratio); });
    const auto without_it = [&](std::size_t side) {
      double amount = -wildest->amounts[side];
      double base = -wildest->bases[side];
      for (const Block& block : blocks) {
        amount += block.amounts[side];
        base += block.bases[side];
      }
      return amount / base;
    };
    overall = without_it(1) / without_it(0);
  }
  change.allow_for(overall);
}

Comparison::Section PairedSamples::judge(const Risks& risks, bool are_neighbours) const {
  Comparison::Section section = begin_section(figures_, limits_);
  for (std::size_t i = 0; i < series_.size(); ++i)
    measure(section.changes[i], series_[i], risks_of(section.changes[i], section.changes, risks),
            are_neighbours);
  for (const Change& change : section.changes) {
    const ComparedFigure& figure = change.figure;
    if (change.before || change.after) continue;
    if (figure.metric.role == Metric::Role::kErrorRate && !figure.step.empty())
      section.doubts.push_back("the step '" + figure.step + "' was never sent");
    if (figure.metric.role == Metric::Role::kFailedRounds) section.notes.emplace_back(kNoRoundEnded);
  }
  settle_missing_data(section);
  if (busy_seconds_ >= kSaturated * seconds_ && seconds_ > 0) section.doubts.emplace_back(kGeneratorWasLimit);
  return section;
}

}  // namespace hello::stats
