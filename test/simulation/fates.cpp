// Works out how each request ended. The declarations are in truth.hpp.

#include "truth.hpp"

namespace hello::simulation {
namespace {

/// A request that the server turns away more often than this fails.
constexpr std::size_t kMostRefusals = 8;

class FateFinder {
 public:
  FateFinder(const Trial& trial, Findings& findings)
      : trial_(trial), scenario_(trial.scenario), findings_(findings) {
    for (const SocketLog& socket : trial.log.sockets) {
      const TimePoint ready = trial.seen(socket.ready);
      const TimePoint ended = trial.seen(socket.ended);
      const TimePoint closed = trial.left(socket.client_close_arrived);
      const bool took_too_long = closed - trial.left(socket.arrived) >= scenario_.timeout;
      if (ready >= closed && (ended == closed || took_too_long)) failed_openings_.insert(closed);
      if (ready <= ended) losses_.emplace(ended, &socket);
    }
    for (const DiaryEntry& entry : trial.diary.requests) {
      if (entry.ended >= deadline_of(entry)) timeouts_.emplace(entry.ended, trial.connection_of(entry.user));
      for (const Arrival& arrival : arrivals_of(entry)) {
        if (arrival.head_sent != kNever && trial.seen(arrival.head_sent) <= entry.ended)
          reused_.insert(arrival.socket);
      }
    }
    // Requests that are pipelined behind a response which broke off have met no close race.
    for (const auto& [number, arrivals] : trial.log.arrivals) {
      for (const Arrival& arrival : arrivals) {
        if (!scenario_.http2 && arrival.head_sent != kNever && arrival.body_sent == kNever)
          reused_.erase(arrival.socket);
      }
    }
  }

  Fate find(const DiaryEntry& entry) const {
    const std::deque<Arrival>& arrivals = arrivals_of(entry);
    Fate fate{entry};
    check_arrivals(fate, arrivals);
    if (entry.ended == kNever) {
      fate.outcome = Fate::Outcome::kUnfinished;
      fate.ended = trial_.gave_up() ? trial_.finish : trial_.interrupted;
      if (trial_.window.end != kNever)
        fate.ended = std::min(fate.ended, trial_.awake(trial_.window.end + scenario_.timeout));
      require(fate.ended != kNever, fate, "was forgotten");
    }
    require(fate.ended <= deadline_of(fate), fate, "outlived its timeout");
    count_resends(fate, arrivals);
    const bool answered = !arrivals.empty() && read_response(fate, arrivals.back());
    if (!answered && fate.outcome == Fate::Outcome::kFailed) explain_failure(fate, arrivals);
    return fate;
  }

 private:
  const std::deque<Arrival>& arrivals_of(const DiaryEntry& entry) const {
    static const std::deque<Arrival> kNone;
    const auto found = trial_.log.arrivals.find(entry.number);
    return found == trial_.log.arrivals.end() ? kNone : found->second;
  }
  void require(bool holds, const Fate& fate, std::string_view otherwise) const {
    findings_.require(holds, fate.number, otherwise);
  }
  TimePoint deadline_of(const DiaryEntry& entry) const {
    return trial_.awake(entry.began + scenario_.timeout);
  }
  bool may_resend_after_race() const { return scenario_.resend && scenario_.upload_size == 0; }
  bool is_known(TimePoint at_server, const Fate& fate) const { return trial_.seen(at_server) <= fate.ended; }

  void check_arrivals(const Fate& fate, const std::deque<Arrival>& arrivals) const {
    if (arrivals.empty()) return;
    require(std::ranges::count(arrivals, true, &Arrival::processed) <= (may_resend_after_race() ? 2 : 1),
            fate, "was processed more often than is allowed");
    const TimePoint written = trial_.left(arrivals.front().time);
    const bool was_held_up =
        trial_.seen(arrivals.front().socket->ready) >= fate.began && written > fate.began;
    require(written == fate.began || was_held_up, fate, "was not written when it began");
  }

  void count_resends(Fate& fate, const std::deque<Arrival>& arrivals) const {
    fate.resends = std::max<std::size_t>(arrivals.size(), 1) - 1;
    // A write to a socket that has just been reset puts nothing on the link.
    for (auto loss = losses_.lower_bound(fate.began); loss != losses_.upper_bound(fate.ended); ++loss) {
      if (loss->first == fate.began || loss->first > loss->second->ended + scenario_.link_delay)
        fate.resends.add(1, false);
    }
  }

  /// Returns whether the whole response came.
  bool read_response(Fate& fate, const Arrival& arrival) const {
    if (!is_known(arrival.head_sent, fate)) return false;
    fate.first_byte = trial_.seen(arrival.head_sent);
    fate.status = arrival.status;
    if (!is_known(arrival.body_sent, fate)) return false;
    require(trial_.seen(arrival.body_sent) == fate.ended, fate, "did not end when its response came");
    if (fate.outcome == Fate::Outcome::kUnfinished) return true;
    if (fate.ended - fate.began > scenario_.timeout) {
      fate.causes = {"timeout"};
    } else if (fate.status != 200) {
      fate.causes = {"status"};
    } else {
      fate.outcome = Fate::Outcome::kValid;
      fate.request_size = arrival.request_size;
      fate.response_size = arrival.response_size;
    }
    return true;
  }

  void explain_failure(Fate& fate, const std::deque<Arrival>& arrivals) const {
    const Arrival* last = arrivals.empty() ? nullptr : &arrivals.back();
    if (last != nullptr && is_known(last->stream_reset, fate)) {
      require(trial_.seen(last->stream_reset) == fate.ended, fate, "outlived its stream");
      fate.causes = {"reset"};
      return;
    }
    const bool turned_away = last != nullptr && is_known(last->turned_away, fate);
    const bool lost = last != nullptr && is_known(last->socket->ended, fate);
    if (lost && !turned_away && explain_loss(fate, arrivals)) return;
    // In HTTP/1.1 a timeout costs the connection, with all that is pipelined on it.
    if (fate.ended == deadline_of(fate) ||
        (!scenario_.http2 && last != nullptr &&
         timeouts_.contains({fate.ended, trial_.connection_of(fate.user)})))
      fate.causes.insert("timeout");
    if (last == nullptr || lost || turned_away) explain_failure_to_write(fate);
    if (arrivals.size() > kMostRefusals && (lost || turned_away)) fate.causes.insert("closed");
    require(!fate.causes.empty(), fate, "failed, though neither the server nor the timeout gave cause");
  }

  /// The request's socket has ended. Returns false if the request may have been due for a resend.
  bool explain_loss(Fate& fate, const std::deque<Arrival>& arrivals) const {
    const Arrival& arrival = arrivals.back();
    const SocketLog& socket = *arrival.socket;
    const bool is_race = fate.status == 0 && reused_.contains(&socket);
    const bool came_too_late = !socket.was_reset && arrival.time >= socket.ended && fate.status == 0;
    const bool may_be_resent = came_too_late || (is_race && may_resend_after_race());
    const bool must_be_resent =
        is_race && may_resend_after_race() && arrivals.size() == 1 && fate.resends.high == 0;
    const bool ended_with_socket = trial_.seen(socket.ended) == fate.ended;
    require(ended_with_socket || may_be_resent, fate, "outlived its socket");
    if (ended_with_socket && !must_be_resent) {
      fate.causes.insert(socket.was_reset ? "reset" : fate.status == 0 ? "closed" : "truncated");
      if (is_race) fate.close_races.add(1, !may_be_resent);
    }
    return !may_be_resent;
  }

  void explain_failure_to_write(Fate& fate) const {
    if (failed_openings_.contains(fate.ended)) fate.causes.insert("connect");
    for (auto [loss, end] = losses_.equal_range(fate.ended); loss != end; ++loss) {
      const SocketLog& socket = *loss->second;
      if (!socket.was_reset || (fate.began != fate.ended && trial_.seen(socket.ready) != fate.ended))
        continue;
      fate.causes.insert("reset");
      fate.close_races.high = 1;
    }
  }

  const Trial& trial_;
  const Scenario& scenario_;
  Findings& findings_;
  std::set<const SocketLog*> reused_;  ///< Those that brought a response in time.
  // By when the generator saw them.
  std::set<TimePoint> failed_openings_;
  std::multimap<TimePoint, const SocketLog*> losses_;
  std::set<std::pair<TimePoint, std::size_t>> timeouts_;  ///< With the connection.
};

}  // namespace

std::vector<Fate> find_fates(const Trial& trial, Findings& findings) {
  const FateFinder finder(trial, findings);
  std::vector<Fate> fates;
  std::set<std::uint64_t> numbers;
  for (const DiaryEntry& entry : trial.diary.requests) {
    findings.require(numbers.insert(entry.number).second, entry.number, "shares its number with another");
    fates.push_back(finder.find(entry));
  }
  return fates;
}

}  // namespace hello::simulation
