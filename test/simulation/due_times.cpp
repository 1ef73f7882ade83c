// Works out when each request was due. The declarations are in truth.hpp.

#include <utility>

#include "truth.hpp"

namespace hello::simulation {
namespace {

/// The generator looks this often for requests that have waited out the timeout unsent.
constexpr Duration kDropPeriod = 100ms;

/// Follows one phase of an open loop: the warm-up or the window.
class OpenLoop {
 public:
  OpenLoop(const Trial& trial, bool is_window, Truth& truth, Findings& findings)
      : trial_(trial), scenario_(trial.scenario), is_window_(is_window), truth_(truth), findings_(findings) {
    for (Fate& fate : truth.fates) {
      if ((fate.began >= trial.window.start) == is_window) fates_.push_back(&fate);
    }
    const Span span = is_window ? trial.window : trial.warmup;
    const double first_rate = scenario_.stages.front().to;
    const auto stages =
        is_window ? scenario_.stages : std::vector<load::Stage>{{1e6, first_rate, first_rate}};
    const bool is_poisson = scenario_.run.arrival == load::Arrival::kPoisson;
    Random gaps(scenario_.run.seed);
    double arrivals = is_poisson ? gaps.exponential() : 0;
    while (span.start != kNever && (!is_window || schedule_.size() != scenario_.run.count)) {
      const std::optional<Duration> time = time_of(stages, arrivals);
      if (!time || span.start + *time >= span.end || span.start + *time > trial.interrupted) break;
      schedule_.push_back(span.start + *time);
      arrivals += is_poisson ? gaps.exponential() : 1;
    }
  }

  void follow() { is_window_&& may_hand_over() ? follow_together() : follow_each_thread(); }

 private:
  /// Whether a thread may have been without a connection, so that others sent its requests.
  bool may_hand_over() const {
    const auto falters = [&](const SocketLog& socket) {
      return trial_.seen(socket.ready) >= trial_.window.start || socket.ended != kNever;
    };
    return scenario_.threads() > 1 && (std::ranges::any_of(trial_.log.sockets, falters) ||
                                       std::ranges::any_of(truth_.fates, &Fate::may_have_timed_out));
  }

  /// Each thread sends its share in order, but for the requests that have waited out the timeout.
  void follow_each_thread() {
    std::vector<std::deque<TimePoint>> shares(scenario_.threads());
    for (std::size_t i = 0; i < schedule_.size(); ++i)
      shares[i % scenario_.run.connections % shares.size()].push_back(schedule_[i]);
    for (Fate* fate : fates_) {
      std::deque<TimePoint>& share = shares[trial_.thread_of(fate->user)];
      for (; !share.empty() && share.front() + scenario_.timeout <= fate->began; share.pop_front())
        add_unsent(share.front());
      const bool is_due = !share.empty() && share.front() <= fate->began + 1ns;
      findings_.require(is_due, fate->number, "began when none was due");
      if (!is_due) return;
      fate->due = share.front();
      share.pop_front();
    }
    for (const std::deque<TimePoint>& share : shares) {
      for (const TimePoint due : share) add_unsent(due);
    }
  }

  /// A request is one of those that fell due since the generator last had no backlog.
  void follow_together() {
    std::size_t begun = 0;
    std::size_t oldest = 0;
    for (Fate* fate : fates_) {
      const std::size_t due = std::ranges::upper_bound(schedule_, fate->began + 1ns) - schedule_.begin();
      findings_.require(++begun <= due, fate->number, "began when none was due");
      if (begun > due) return;
      fate->due = {std::max(schedule_[oldest], fate->began - scenario_.timeout), schedule_[due - 1]};
      if (begun == due) oldest = begun;
    }
    for (std::size_t i = begun; i < schedule_.size(); ++i)
      add_unsent({schedule_[oldest + i - begun], schedule_[i]});
  }

  void add_unsent(Range<TimePoint> due) {
    const Duration timeout = scenario_.timeout;
    const bool is_certain = is_window_ && !trial_.gave_up() && due.high < trial_.interrupted;
    // At the end of a run, requests are dropped without waiting for the timeout.
    const TimePoint end = trial_.gave_up() ? due.low : trial_.open_window().end;
    const TimePoint latest = std::min(trial_.awake(due.high + timeout + kDropPeriod), trial_.finish);
    const Duration oldest =
        std::min(latest - due.low, timeout + kDropPeriod + scenario_.generator_freeze.length);
    truth_.unsent.push_back({.dropped = {std::min(due.low + timeout, end), latest},
                             .age = {std::min(timeout, end - due.high), oldest * 1001 / 1000},
                             .in_window = is_window_,
                             .is_certain = is_certain});
  }

  const Trial& trial_;
  const Scenario& scenario_;
  const bool is_window_;
  Truth& truth_;
  Findings& findings_;
  std::vector<Fate*> fates_;
  std::vector<TimePoint> schedule_;
};

/// Whether some of a connection's users may be spare, because it cannot carry a request for each.
bool has_spare_users(const Trial& trial, const Truth& truth) {
  const Scenario& scenario = trial.scenario;
  const auto found_no_connection = [](const Fate& fate) { return fate.causes.contains("connect"); };
  return scenario.run.in_flight > 1 &&
         ((scenario.http2 && scenario.server.most_streams < scenario.run.in_flight) ||
          std::ranges::any_of(truth.fates, found_no_connection));
}

/// A request is due from the moment when its user's last request or pause ended. So each moment of each user
/// lies in a latency or in a pause, and waiting cannot hide between requests.
void follow_closed_loop(const Trial& trial, Truth& truth, Findings& findings) {
  const Scenario& scenario = trial.scenario;
  const bool spare_users = has_spare_users(trial, truth);
  std::vector<TimePoint> last_start(scenario.run.connections);
  std::vector<std::size_t> requests(trial.diary.pauses.size());
  std::vector<TimePoint> free_from(requests.size(), trial.launch);
  for (Fate& fate : truth.fates) {
    findings.require(fate.ready == free_from[fate.user], fate.number,
                     "came after a pause of the wrong length");
    const std::vector<Span>& pauses = trial.diary.pauses[fate.user];
    const std::size_t index = requests[fate.user]++;
    free_from[fate.user] = index < pauses.size() ? trial.awake(pauses[index].end) : fate.ended;

    const TimePoint start = fate.began >= trial.window.start ? trial.window.start : trial.warmup.start;
    fate.due = std::max(start, fate.ready);
    // No wait counts from before the generator itself began the phase, or while a user was spare.
    fate.due.high = std::max(fate.due.high, std::min(fate.began, trial.awake(start)));
    const TimePoint previous = std::exchange(last_start[trial.connection_of(fate.user)], fate.began);
    if (spare_users || scenario.run.count) fate.due.high = std::max(fate.due.high, previous);
    findings.require(fate.due.low < trial.window.end, fate.number, "was due after the window");
  }
  if (spare_users || scenario.run.count) return;
  for (const TimePoint since : trial.diary.left_waiting) {
    findings.require(std::max(since, trial.awake(trial.window.start)) >= trial.open_window().end,
                     "a user was left waiting, and its wait is in no figure");
  }
}

}  // namespace

std::optional<Duration> time_of(const std::vector<load::Stage>& stages, double arrivals) {
  double start = 0;
  for (const auto& [seconds, from, to] : stages) {
    const double area = (from + to) / 2 * seconds;
    if (arrivals < area) {
      if (from == to) return from_seconds(start + arrivals / from);
      const long double slope = static_cast<long double>(to - from) / seconds;
      const long double rate = std::sqrt(static_cast<long double>(from) * from + 2 * slope * arrivals);
      return from_seconds(start + static_cast<double>((rate - from) / slope));
    }
    arrivals -= area;
    start += seconds;
  }
  return std::nullopt;
}

void find_due_times(const Trial& trial, Truth& truth, Findings& findings) {
  if (!trial.scenario.is_open_loop()) return follow_closed_loop(trial, truth, findings);
  for (const bool is_window : {false, true}) OpenLoop(trial, is_window, truth, findings).follow();
  // Time in which the generator was frozen may be taken off a request's wait, and no other.
  for (Fate& fate : truth.fates) {
    for (const Span& freeze : trial.generator_freezes)
      fate.due.high = std::min(fate.began, fate.due.high + freeze.overlap({fate.due.low, fate.began}));
  }
}

}  // namespace hello::simulation
