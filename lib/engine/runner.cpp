#include "engine/runner.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/process.hpp"
#include "engine/crew.hpp"
#include "engine/ledger/assembly.hpp"
#include "engine/pace/steady_rate.hpp"
#include "engine/server_meter.hpp"
#include "net/system_loop.hpp"

namespace hello::load {
namespace {

using namespace std::chrono_literals;

constexpr Duration kSamplePeriod = 250ms;

/// Some servers take only a few connections at a time, so the run starts once none has opened for this long.
constexpr Duration kConnectSilence = 500ms;

/// How far ahead a start is announced, so that all threads begin together. Busy ones need longer to hear of
/// it.
constexpr Duration kNoticeWhenIdle = 2ms;
constexpr Duration kNoticeWhenBusy = 100ms;

constexpr Duration kLongestSteadyWait = 20s;

/// Users that come and go open theirs as they come, but each thread opens one beforehand.
std::uint64_t connections_at_start(const RunSettings& run, const LoadSettings& group) {
  return group.has_own_users() ? Crew::threads_of(run, group) : group.own_connections();
}

void require_descriptors(std::uint64_t connections, std::uint64_t threads) {
  const std::uint64_t needed = connections + net::SystemLoop::kOwnDescriptors * threads + 32;
  if (const std::uint64_t limit = raise_descriptor_limit(); limit < needed) {
    throw StartError(fmt::format(
        "{} connections need {} open files, but the hard limit is {}. Raise it ('ulimit -n {}' as "
        "root, or nofile in /etc/security/limits.conf), or use fewer connections.",
        connections, needed, limit, needed));
  }
}

/// Decides when each phase begins and ends, and tells the workers. It runs on the caller's thread.
class Runner final : private Conductor {
 public:
  Runner(const RunEnvironment& environment, const RunSettings& settings, std::span<const Group> groups)
      : environment_(environment),
        loop_(environment.loop),
        settings_(settings),
        server_(settings, loop_),
        phases_(settings, std::ranges::any_of(
                              groups, [](const Group& group) { return group.settings.count.has_value(); })),
        crew_(settings, groups, phases_, environment.make_loop, [this] { loop_.stop(); },
              {wall_clock_lead_, environment.request_log}) {
    for (std::size_t index = 0; Crew::Team & team : crew_.teams()) {
      connections_ += connections_at_start(settings, team.group.settings);
      const auto report = [this, group = index++](const stats::Progress& progress) {
        if (!environment_.on_progress(group, progress)) is_called_off_ = true;
      };
      if (environment.on_progress)
        team.progress.emplace(team.context, team.phases, team.workers, report, loop_.now());
    }
  }

  std::vector<stats::Result> run() {
    with_progress(&ProgressMeter::ask, loop_.now());
    connect();
    const TimePoint start = await_start();
    if (phases_.has_warmup()) {
      warm_up(start);
    } else {
      prepare_window();
      announce(&Phases::start, std::max(start, soonest_start()));
    }
    measure();

    std::vector<stats::Result> results;
    for (Crew::Team& team : crew_.teams()) results.push_back(result_of(team));
    return results;
  }

 private:
  stats::Result result_of(Crew::Team& team) {
    const auto& [load, target, workload] = team.group;
    stats::Result result = assemble(load, team.phases, crew_.finish(team), start_lateness_);
    if (team.context.step_table) team.context.step_table->finish(result);
    result.started_at = WallTime(team.phases.window().start.time_since_epoch() + wall_clock_lead_);
    add_readings(result, team.phases.window().start);
    // Groups share their threads, so none can tell the generator's time alone.
    if (crew_.teams().size() > 1) result.generator.cpu_seconds = own_cpu_seconds_;
    if (result.users) result.users->peak = team.context.headcount.peak;
    result.timeout_seconds = to_seconds(target.settings.timeout);
    result.body_decoded = workload.traits.decodes_body;
    result.body_checked = workload.traits.checks_body;
    result.has_fixed_steps = workload.traits.has_fixed_steps;
    result.connections.protocol = target.settings.protocol_name();
    result.server = server_.usage();
    if (!server_.is_idle() && !result.server) {
      result.findings.push_back(
          {"server_unwatched", "The server's CPU and memory could not be read at both ends of the run."});
    }
    // In TLS 1.3 a client learns that its certificate was refused only after the handshake.
    const auto refused = result.errors.find("tls");
    if (refused != result.errors.end() && result.statuses.empty() && result.requests.valid == 0 &&
        result.complete) {
      throw StartError(target.explain("tls", refused->second.got, 0));
    }
    return result;
  }

  void add_readings(stats::Result& result, TimePoint window_start) const {
    for (stats::Interval& each : result.intervals) {
      if (each.phase != stats::Interval::Phase::kMeasure) continue;
      const Span span{window_start + from_seconds(each.start),
                      window_start + from_seconds(each.start + each.seconds)};
      each.server_cores = server_.cpu_seconds.growth_in(span);
      each.server_memory_bytes = server_.memory_bytes.at_end_of(span);
      each.retransmission_rate = retransmissions_.growth_in(span);
    }
  }

  void read_retransmissions() {
    if (environment_.count_retransmissions)
      retransmissions_.add(loop_.now(), environment_.count_retransmissions());
  }

  void with_progress(void (ProgressMeter::*action)(TimePoint), TimePoint now) {
    for (Crew::Team& team : crew_.teams()) {
      if (team.progress) (*team.progress.*action)(now);
    }
  }

  std::uint64_t attempts_ended() const {
    return crew_.sum(&Worker::first_attempts_opened) + crew_.sum(&Worker::first_attempts_failed);
  }

  TimePoint soonest_start() const { return loop_.now() + kNoticeWhenIdle; }

  void announce(void (Phases::*event)(TimePoint), TimePoint time) {
    (phases_.*event)(time);
    for (Crew::Team& team : crew_.teams()) {
      team.phases = phases_.of_group(team.group.settings);
      for (const auto& worker : team.workers) worker->follow(team.phases);
    }
    environment_.on_phases(phases_);
  }

  /// Shows progress until `until`, or until `is_over`, or until the run is interrupted.
  void wait(TimePoint until, const std::function<bool()>& is_over) {
    net::Timer alarm(loop_, [this] { loop_.stop(); });
    while (!phases_.interrupted()) {
      const TimePoint now = loop_.now();
      if (crew_.sum(&Worker::threw) > 0 || is_called_off_ || environment_.is_interrupted())
        return announce(&Phases::interrupt, now);
      if (now >= until || is_over()) return;
      with_progress(&ProgressMeter::collect, now);
      if (is_called_off_) continue;
      if (now >= sampled_at_ + kSamplePeriod) {
        sample(now);
      } else {
        alarm.start_at(std::min(until, sampled_at_ + kSamplePeriod));
        loop_.run();
      }
    }
  }

  void wait(TimePoint until) {
    wait(until, [] { return false; });
  }

  void sample(TimePoint now) {
    const Phase phase = phases_.at(now);
    const std::uint64_t valid = crew_.sum(&Worker::valid_so_far);
    const std::uint64_t progress = crew_.sum(&Worker::progress_so_far);
    // A stream may never end, so its progress shows whether the rate is steady.
    const std::uint64_t news = progress > 0 ? progress - progress_at_sample_ : valid - valid_at_sample_;
    if (phase == Phase::kWarmup && settings_.warm_up_until_steady) {
      warmup_counts_.push_back(static_cast<double>(news) / to_seconds(now - sampled_at_) *
                               to_seconds(kSamplePeriod));
    }
    valid_at_sample_ = valid;
    progress_at_sample_ = progress;
    sampled_at_ = now;
    with_progress(&ProgressMeter::ask, now);
    if (phase != Phase::kMeasure) return;
    read_retransmissions();
    // The first sample of each of the window's seconds.
    const auto second = std::chrono::floor<std::chrono::seconds>(now - phases_.window().start);
    if (std::exchange(second_sampled_, second) != second) server_.sample();
  }

  /// Waits until every connection has opened or failed, or until opening stalls. While no attempt has ended
  /// at all, the attempts' own timeouts bound the wait.
  void connect() {
    std::uint64_t opened = 0;
    do {
      opened = crew_.sum(&Worker::first_attempts_opened);
      wait(loop_.now() + kConnectSilence, [&] { return attempts_ended() == connections_; });
    } while (!phases_.interrupted() && attempts_ended() < connections_ &&
             (attempts_ended() == 0 || crew_.sum(&Worker::first_attempts_opened) > opened));
    phases_.connected();
    for (Crew::Team& team : crew_.teams()) {
      const auto has_opened = [](const auto& worker) { return worker->first_attempts_opened > 0; };
      if (phases_.interrupted() || std::ranges::any_of(team.workers, has_opened)) continue;
      announce(&Phases::interrupt, loop_.now());
      for (const Worker::Report& report : crew_.finish(team)) {
        if (const auto& failure = report.first_open_failure)
          throw StartError(team.group.target.explain(failure->cause, failure->detail, failure->error));
      }
    }
  }

  /// Returns when the first request is due.
  TimePoint await_start() {
    if (!settings_.start_at) return loop_.now();
    const TimePoint start = loop_.now() + (*settings_.start_at - std::chrono::system_clock::now());
    wait(start - kNoticeWhenBusy);
    start_lateness_ = std::max(Duration::zero(), soonest_start() - start);
    return start;
  }

  void warm_up(TimePoint start) {
    announce(&Phases::start, std::max(start, soonest_start()));
    if (settings_.warm_up_until_steady) {
      wait(phases_.warmup().start + kLongestSteadyWait,
           [&] { return attempts_ended() >= connections_ && is_steady(warmup_counts_); });
      announce(&Phases::end_warmup, loop_.now() + kNoticeWhenBusy);
    }
    if (phases_.needs_settling()) {
      wait(kNever, [&] { return crew_.all(&Worker::settled); });
    } else {
      wait(phases_.window().start);
    }
    prepare_window();
    if (phases_.needs_settling()) announce(&Phases::open_window, soonest_start());
  }

  void prepare_window() {
    if (phases_.interrupted()) return;
    server_.begin_window();
    read_retransmissions();
    for (Crew::Team& team : crew_.teams()) {
      const LoadSettings& load = team.group.settings;
      if (load.count && load.request_rate() == nullptr)
        team.context.numbers.allow(load.shard.share_of(*load.count));
    }
  }

  TimePoint now() const override { return loop_.now(); }

  bool wait_until(TimePoint time) override {
    wait(std::min(time, phases_.window().end), [&] { return crew_.all(&Worker::done); });
    return !phases_.interrupted() && now() < phases_.window().end && !crew_.all(&Worker::done);
  }

  std::vector<Worker*> workers_of(Groups groups) {
    std::vector<Worker*> workers;
    for (std::size_t i = groups.first; i < groups.first + groups.count; ++i) {
      for (const auto& worker : crew_.teams()[i].workers) workers.push_back(worker.get());
    }
    return workers;
  }

  /// Has each of their workers `act`, and waits until it is done or `has_acted`.
  bool ask(Groups groups, void (Worker::*act)(), std::atomic<bool> Worker::* has_acted, TimePoint deadline) {
    const std::vector<Worker*> workers = workers_of(groups);
    for (Worker* worker : workers) (worker->*act)();
    const auto all_have = [&] {
      return std::ranges::all_of(workers,
                                 [&](const Worker* worker) { return worker->*has_acted || worker->done; });
    };
    wait(deadline, all_have);
    return all_have();
  }

  bool hold(Groups groups, TimePoint deadline) override {
    return ask(groups, &Worker::hold, &Worker::is_idle, deadline);
  }
  void release(Groups groups) override { std::ranges::for_each(workers_of(groups), &Worker::release); }

  std::vector<stats::Result> take_samples(Groups groups) override {
    std::vector<stats::Result> samples(groups.count);
    if (phases_.interrupted()) return samples;
    ask(groups, &Worker::ask_for_sample, &Worker::has_sample, kNever);
    for (std::size_t i = 0; i < groups.count; ++i) {
      for (const auto& worker : crew_.teams()[groups.first + i].workers) {
        if (!worker->has_sample) continue;
        const stats::Result& part = worker->sample;
        add_counts(samples[i], part);
        samples[i].seconds = std::max(samples[i].seconds, part.seconds);
        if (part.seconds > 0)
          samples[i].busiest_thread =
              std::clamp(part.generator.cpu_seconds / part.seconds, samples[i].busiest_thread, 1.0);
      }
    }
    return samples;
  }

  void measure() {
    if (phases_.interrupted()) return;
    const auto all_done = [&] { return crew_.all(&Worker::done); };
    const double cpu_before = own_usage().cpu_seconds;
    if (environment_.conduct) {
      wait(phases_.window().start);
      environment_.conduct(*this);
      announce(&Phases::end_window, loop_.now());
    }
    wait(phases_.window().end, all_done);
    own_cpu_seconds_ = own_usage().cpu_seconds - cpu_before;
    server_.end_window();
    read_retransmissions();
    wait(kNever, all_done);
  }

  const RunEnvironment& environment_;
  net::EventLoop& loop_;
  const RunSettings& settings_;
  const Duration wall_clock_lead_ =
      std::chrono::system_clock::now().time_since_epoch() - loop_.now().time_since_epoch();
  std::uint64_t connections_ = 0;  ///< Those that this process opens before the start.
  ServerMeter server_;
  Phases phases_;
  Crew crew_;
  std::optional<Duration> start_lateness_;  ///< Behind `start_at`.

  Readings retransmissions_;
  double own_cpu_seconds_ = 0;  ///< Of the process: inside the window.
  bool is_called_off_ = false;
  TimePoint sampled_at_ = loop_.now();
  std::uint64_t valid_at_sample_ = 0;
  std::uint64_t progress_at_sample_ = 0;
  Duration second_sampled_{};
  std::vector<double> warmup_counts_;
};

/// Stops a loop when a descriptor becomes readable.
class InterruptWatcher final : private net::Watcher {
 public:
  InterruptWatcher(net::SystemLoop& loop, int descriptor) : loop_(loop) {
    if (descriptor < 0) return;
    if (const int error = loop.poller().watch(descriptor, *this, false))
      throw StartError("cannot watch for signals: " + errno_text(error));
  }

  bool fired = false;

 private:
  void on_ready(net::Readiness) override {
    fired = true;
    loop_.stop();
  }

  net::SystemLoop& loop_;
};

}  // namespace

std::vector<stats::Result> run_in(const RunEnvironment& environment, const RunSettings& settings,
                                  std::span<const Group> groups) {
  return Runner(environment, settings, groups).run();
}

std::vector<stats::Result> run(const RunSettings& settings, std::span<const Group> groups,
                               const RunHooks& hooks) {
  std::uint64_t connections = 0;
  for (const auto& [load, target, workload] : groups) {
    // How many arrivals will be there at once is not known. A warning says so if they run out.
    connections +=
        load.user_rate() != nullptr ? connections_at_start(settings, load) : load.own_connections();
  }
  require_descriptors(connections, std::min<std::uint64_t>(settings.threads, connections));
  net::SystemLoop loop;
  InterruptWatcher interrupt(loop, hooks.interrupt_descriptor);
  const RunEnvironment environment{.loop = loop,
                                   .make_loop = net::make_system_loop,
                                   .is_interrupted = [&] { return interrupt.fired; },
                                   .on_progress = hooks.on_progress,
                                   .conduct = hooks.conduct,
                                   .request_log = hooks.request_log,
                                   .count_retransmissions = count_tcp_retransmissions};
  return run_in(environment, settings, groups);
}

}  // namespace hello::load
