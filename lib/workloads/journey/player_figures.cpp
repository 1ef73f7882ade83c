// A player's checks, secrets, rows and figures. The declarations are in player.hpp.

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/secrets.hpp"
#include "engine/session.hpp"
#include "workloads/http/transcript.hpp"
#include "workloads/journey/player.hpp"

namespace hello::load::journey {
namespace {

/// A user that takes a new secret in every round keeps only the last few.
constexpr std::size_t kMostKeptSecrets = 16;

}  // namespace

int Player::abandon(lua_State* lua) const {
  if (lua == coroutine_ && lua_isyieldable(lua) != 0) return lua_yield(lua, 0);
  return lua::raise_error(lua, "the round is over");
}

int Player::reject(lua_State* lua, CheckFailure failure) {
  std::vector<std::string> hidden = secrets();
  strike_out(failure.mismatch.expected, thread_.journey.secrets());
  thread_.journey.add_unwritten_words(failure.mismatch.got, Journey::Words::kTokens, hidden);
  strike_out(failure.mismatch.got, hidden);
  failure.mismatch.expected += fmt::format(" ({})", name_by_line(lua, thread_.journey.source.file));
  failure_ = std::make_unique<CheckFailure>(std::move(failure));
  return abandon(lua);
}

void Player::fail_late(const CheckFailure& failure) {
  has_failed_late_ = true;
  has_succeeded_ = false;
  const std::string text = printable(
      without_secrets(fmt::format("expected {}, got {}", failure.mismatch.expected, failure.mismatch.got)),
      400);
  if (recorder().is_past_warmup(now())) thread_.journey.note_late_failure(text);
  if (Transcript* transcript = thread_.journey.basis.transcript)
    transcript->add_note("The round failed: " + text);
}

int Player::run_out_of_data(lua_State* lua, const DataFile& file) {
  out_of_data_ = file.out_of_rows;
  wish_ = Wish::kOutOfData;
  return abandon(lua);
}

void Player::note_check(std::string_view name) {
  thread_.checks_bodies = true;
  if (thread_.journey.basis.transcript != nullptr) checks_.emplace_back(name);
}

void Player::keep_secret(std::string_view value) {
  if (std::ranges::find(secrets_, value) != secrets_.end()) return;
  // The first are those of its setup, which it may use for good.
  if (secrets_.size() == kMostKeptSecrets) secrets_.erase(secrets_.begin() + kMostKeptSecrets / 2);
  secrets_.emplace_back(value);
}

std::vector<std::string> Player::secrets() const {
  std::vector<std::string> all = thread_.journey.secrets();
  all.insert(all.end(), secrets_.begin(), secrets_.end());
  std::ranges::move(cookies.values(), std::back_inserter(all));
  return all;
}

std::uint64_t Player::row_of(const DataFile& file, const std::function<std::uint64_t()>& take) {
  if (part_ != Part::kSetup) return take();
  std::vector<TakenRow>& taken = thread_.journey.users_return ? thread_.setup_rows[id_] : setup_rows_;
  const auto unused = taken.begin() + setup_rows_used_++;
  auto found = std::ranges::find(unused, taken.end(), &file, &TakenRow::file);
  if (found == taken.end()) return taken.insert(unused, {&file, take()})->row;
  std::rotate(unused, found, found + 1);
  return unused->row;
}

std::size_t Player::start_clock(std::string_view name) {
  thread_.own_figure(name, stats::Figure::Kind::kTime);
  clocks_.push_back({std::string(name), busy_});
  return clocks_.size() - 1;
}

void Player::stop_clock(std::size_t clock) {
  cut_clocks_off(clock + 1);
  if (clock >= clocks_.size()) return;
  record(clocks_.back().name, busy_ - clocks_.back().started);
  clocks_.pop_back();
}

void Player::cut_clocks_off(std::size_t first) {
  for (; clocks_.size() > first; clocks_.pop_back()) {
    if (!recorder().is_past_warmup(now())) continue;
    thread_.own_figure(clocks_.back().name, stats::Figure::Kind::kTime)
        .cut_off.record(busy_ - clocks_.back().started);
  }
}

void Player::record(std::string_view name, Duration time) {
  stats::Figure& figure = thread_.own_figure(name, stats::Figure::Kind::kTime);
  if (recorder().is_past_warmup(now())) figure.times.record(time);
}

/// Like the count of requests, it has what the window's last requests brought. Its rate is the window's
/// alone.
void Player::count(std::string_view name, std::uint64_t amount) {
  stats::Figure& figure = thread_.own_figure(name, stats::Figure::Kind::kCount);
  const TimePoint time = now();
  if (!recorder().is_past_warmup(time)) return;
  figure.count += amount;
  figure.counted_work += amount;
  if (!recorder().is_past_window(time)) figure.work += amount;
}

}  // namespace hello::load::journey
