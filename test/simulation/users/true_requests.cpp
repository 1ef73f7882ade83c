// The true counts and times of requests, messages and tokens. The declaration is in truth.hpp.
#include <algorithm>

#include "truth.hpp"

namespace hello::simulation::users {
namespace {

void count_request(const Case& seen, const Turn& turn, const Fate& fate, Requests& requests) {
  // A response to the warm-up is left out if it is valid. A stream that is still open is the window's load.
  if (fate.outcome == Outcome::kLeftOpen || (fate.is_valid() && turn.due >= seen.trial.window.start)) {
    ++requests.valid;
    if (fate.outcome == Outcome::kNotYet) ++requests.not_yet;
  }
  if (!fate.is_valid()) ++(fate.outcome == Outcome::kUnfinished ? requests.unfinished : requests.failed);
  if (fate.outcome != Outcome::kLeftOpen) requests.latency.add(fate.end - turn.due);
}

void note_ends(std::uint32_t shard, const Fate& fate, Truth& truth) {
  const auto extend = [](TimePoint& latest, TimePoint time) { latest = std::max(latest, time); };
  extend(truth.last_end[shard], fate.end);
  if (fate.outcome != Outcome::kTimedOut) extend(truth.last_answer[shard], fate.end);
  if (!fate.messages.empty()) extend(truth.last_answer[shard], fate.messages.back());
}

bool was_cut_off(const Fate& fate) {
  return fate.was_given_up || fate.outcome == Outcome::kLeftOpen;
}

void add_messages(const Case& seen, const Turn& turn, const Fate& fate, Truth& truth) {
  Times* awaited = &truth.times["first_message"];
  Times& gap = truth.times["gap"];
  TimePoint since = turn.due;
  for (const TimePoint message : fate.messages) {
    if (seen.is_in_window(message)) ++truth.messages;
    if (seen.is_measured(turn.due, message)) awaited->ended.add(message - since);
    awaited = &gap;
    since = message;
  }
  if (was_cut_off(fate)) awaited->cut_off.add(fate.end - since, !fate.may_be_unconnected);
}

void add_tokens(const Case& seen, const Turn& turn, const Fate& fate, Truth& truth) {
  Times& first_token = truth.times["first_token"];
  Times& per_token = truth.times["per_token"];
  if (fate.texts.empty()) {
    if (was_cut_off(fate)) first_token.cut_off.add(fate.end - turn.due, !fate.may_be_unconnected);
    return;
  }
  const TimePoint first = fate.texts.front();
  if (seen.is_measured(turn.due, first)) first_token.ended.add(first - turn.due);

  const auto texts = static_cast<std::int64_t>(fate.texts.size());
  const auto tokens = texts * static_cast<std::int64_t>(seen.crowd.tokens_per_text);
  const std::uint64_t in_window =
      seen.crowd.tokens_per_text * static_cast<std::uint64_t>(std::ranges::count_if(
                                       fate.texts, [&](TimePoint time) { return seen.is_in_window(time); }));
  if (fate.outcome == Outcome::kValid) {
    truth.tokens_of_ended += in_window;
    const std::int64_t later = tokens / texts * (texts - std::ranges::count(fate.texts, first));
    if (later > 0) per_token.ended.add((fate.texts.back() - first) / later);
    if (tokens == 0) per_token.cut_off.add((fate.texts.back() - first) / texts);
  }
  if (fate.outcome == Outcome::kLeftOpen) truth.tokens_of_open += in_window;
  // Only an answer that has ended tells how many tokens a text holds.
  if (was_cut_off(fate))
    per_token.cut_off.add({(fate.end - first) / std::max(texts, tokens), (fate.end - first) / texts});
}

}  // namespace

void add_requests(const Case& seen, const Visit& visit, const std::vector<Fate>& fates, Truth& truth) {
  for (std::size_t i = 0; i < fates.size(); ++i) {
    const Turn& turn = visit.turns[i];
    const Fate& fate = fates[i];
    if (!seen.is_measured(turn.due, fate.end)) continue;
    count_request(seen, turn, fate, truth.requests);
    if (!truth.steps.empty()) count_request(seen, turn, fate, truth.steps[turn.step]);
    note_ends(visit.shard, fate, truth);
    truth.first_byte.add(std::min(fate.first_byte, fate.end) - turn.due);
    if (fate.outcome == Outcome::kTimedOut || fate.may_be_unconnected)
      truth.timeouts.add(1, !fate.may_be_unconnected);
    if (fate.outcome == Outcome::kLeftOpen) {
      ++truth.left_open;
      if (fate.had_to_end) ++truth.left_unended;
      truth.open_ages.add(fate.end - turn.due);
    } else if (fate.is_valid() && seen.is_in_window(fate.end)) {
      ++truth.valid_in_window;
      if (seen.crowd.traffic == Traffic::kWebSocket) ++truth.messages;
    }
    if (seen.crowd.has_streams()) add_messages(seen, turn, fate, truth);
    if (seen.crowd.traffic == Traffic::kChat) add_tokens(seen, turn, fate, truth);
  }
}

}  // namespace hello::simulation::users
