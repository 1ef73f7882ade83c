#include "engine/runner.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "engine/ledger/assembly.hpp"
#include "engine/pace/steady_rate.hpp"
#include "engine/progress/progress_meter.hpp"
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

std::uint32_t threads_of(const RunSettings& settings) {
  return static_cast<std::uint32_t>(
      std::min<std::uint64_t>(settings.threads, settings.shard.share_of(settings.connections)));
}

/// Users that come and go open theirs as they come, but each thread opens one beforehand.
std::uint64_t connections_at_start(const RunSettings& settings) {
  return settings.users ? threads_of(settings) : settings.shard.share_of(settings.connections);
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
class Runner {
 public:
  Runner(const RunEnvironment& environment, const RunSettings& settings, const http::Target& target,
         const Workload& workload)
      : environment_(environment),
        loop_(environment.loop),
        settings_(settings),
        target_(target),
        connections_(connections_at_start(settings)),
        server_(settings),
        phases_(settings),
        context_{settings, workload,
                 RequestNumbers(settings.shard.share_of(settings.connections) * settings.in_flight),
                 [this] { loop_.stop(); },
                 [this] {
                   for (const auto& worker : workers_) worker->wake();
                 }} {
    resolve_origins();
    const std::uint32_t threads = threads_of(settings);
    for (std::uint32_t rank = 0; rank < threads; ++rank)
      workers_.push_back(std::make_unique<Worker>(
          context_, environment.make_loop(), workload.target_of_thread(rank, target), Shard{rank, threads}));
    if (environment.on_progress)
      progress_.emplace(context_, phases_, workers_, environment.on_progress, loop_.now());
  }

  ~Runner() {
    // Workers wake each other, so none may be destroyed while another runs.
    for (const auto& worker : workers_) worker->stop();
  }

  stats::Result run() {
    if (progress_) progress_->ask(loop_.now());
    connect();
    const TimePoint start = await_start();
    if (phases_.has_warmup()) {
      warm_up(start);
    } else {
      prepare_window();
      announce(&Phases::start, std::max(start, soonest_start()));
    }
    measure();

    stats::Result result = assemble(settings_, phases_, finish(), start_lateness_);
    if (context_.step_table) context_.step_table->finish(result);
    result.started_at = std::chrono::system_clock::now() - (loop_.now() - phases_.window().start);
    if (result.users) result.users->peak = context_.headcount.peak;
    result.body_decoded = settings_.browser.decodes;
    result.body_checked = context_.workload.checks_body();
    result.connections.protocol = target_.settings.websocket ? "WebSocket"
                                  : target_.settings.http2   ? "HTTP/2"
                                                             : "HTTP/1.1";
    if (target_.settings.websocket) count_replies_as_messages(result);
    result.server = server_.usage();
    if (!server_.is_idle() && !result.server) {
      result.warnings.push_back(
          {"server_unwatched", "The server's CPU and memory could not be read at both ends of the run."});
    }
    // In TLS 1.3 a client learns that its certificate was refused only after the handshake.
    const auto refused = result.errors.find("tls");
    if (refused != result.errors.end() && result.statuses.empty() && result.complete) {
      throw StartError(target_.explain("tls", refused->second.got, 0));
    }
    return result;
  }

 private:
  void resolve_origins() {
    const Origins* of_workload = context_.workload.user_traits().origins;
    const Origins& origins = context_.origins.emplace(
        of_workload != nullptr ? *of_workload : settings_.origins.value_or(Origins(target_.settings.url)));
    for (std::size_t i = 1; i < origins.size(); ++i)
      context_.other_targets.emplace_back(target_.settings.for_origin(origins[i]));
  }

  template <typename Read>
  std::uint64_t sum(Read read) const {
    std::uint64_t total = 0;
    for (const auto& worker : workers_) total += std::invoke(read, *worker);
    return total;
  }

  std::uint64_t attempts_ended() const {
    return sum(&Worker::first_attempts_opened) + sum(&Worker::first_attempts_failed);
  }

  TimePoint soonest_start() const { return loop_.now() + kNoticeWhenIdle; }

  void announce(void (Phases::*event)(TimePoint), TimePoint time) {
    (phases_.*event)(time);
    for (const auto& worker : workers_) worker->follow(phases_);
    environment_.on_phases(phases_);
  }

  /// Shows progress until `until`, or until `is_over`, or until the run is interrupted.
  void wait(TimePoint until, const std::function<bool()>& is_over) {
    net::Timer alarm(loop_, [this] { loop_.stop(); });
    while (!phases_.interrupted()) {
      const TimePoint now = loop_.now();
      if (sum(&Worker::threw) > 0 || environment_.is_interrupted()) return announce(&Phases::interrupt, now);
      if (now >= until || is_over()) return;
      if (progress_) progress_->collect(now);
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
    const std::uint64_t valid = sum(&Worker::valid_so_far);
    const std::uint64_t messages = sum(&Worker::messages_so_far);
    // A stream may never end, so its messages show whether the rate is steady.
    const std::uint64_t news = messages > 0 ? messages - messages_at_sample_ : valid - valid_at_sample_;
    if (phase == Phase::kWarmup && settings_.warm_up_until_steady) {
      warmup_counts_.push_back(static_cast<double>(news) / to_seconds(now - sampled_at_) *
                               to_seconds(kSamplePeriod));
    }
    valid_at_sample_ = valid;
    messages_at_sample_ = messages;
    sampled_at_ = now;
    if (progress_) progress_->ask(now);
    if (phase == Phase::kMeasure && ++samples_ % 4 == 0) server_.sample();
  }

  /// Waits until every connection has opened or failed, or until opening stalls. While no attempt has ended
  /// at all, the attempts' own timeouts bound the wait.
  void connect() {
    std::uint64_t opened = 0;
    do {
      opened = sum(&Worker::first_attempts_opened);
      wait(loop_.now() + kConnectSilence, [&] { return attempts_ended() == connections_; });
    } while (!phases_.interrupted() && attempts_ended() < connections_ &&
             (attempts_ended() == 0 || sum(&Worker::first_attempts_opened) > opened));
    phases_.connected();
    if (phases_.interrupted() || sum(&Worker::first_attempts_opened) > 0) return;
    announce(&Phases::interrupt, loop_.now());
    for (const Worker::Report& report : finish()) {
      if (const auto& failure = report.first_open_failure)
        throw StartError(target_.explain(failure->cause, failure->detail, failure->error));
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
      wait(kNever, [&] { return sum(&Worker::settled) == workers_.size(); });
    } else {
      wait(phases_.window().start);
    }
    prepare_window();
    if (phases_.needs_settling()) announce(&Phases::open_window, soonest_start());
  }

  void prepare_window() {
    if (phases_.interrupted()) return;
    server_.begin_window();
    if (settings_.count && !settings_.rate)
      context_.numbers.allow(settings_.shard.share_of(*settings_.count));
  }

  void measure() {
    if (phases_.interrupted()) return;
    const auto all_done = [&] { return sum(&Worker::done) == workers_.size(); };
    wait(phases_.window().end, all_done);
    server_.end_window();
    wait(kNever, all_done);
  }

  std::vector<Worker::Report> finish() {
    std::vector<Worker::Report> reports;
    reports.reserve(workers_.size());
    for (const auto& worker : workers_) reports.push_back(worker->finish());
    return reports;
  }

  const RunEnvironment& environment_;
  net::EventLoop& loop_;
  const RunSettings& settings_;
  const http::Target& target_;
  const std::uint64_t connections_;  ///< Those that this process opens before the start.
  ServerMeter server_;
  Phases phases_;
  RunContext context_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::optional<Duration> start_lateness_;  ///< Behind `start_at`.

  std::optional<ProgressMeter> progress_;
  TimePoint sampled_at_ = loop_.now();
  std::uint64_t valid_at_sample_ = 0;
  std::uint64_t messages_at_sample_ = 0;
  std::uint64_t samples_ = 0;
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

stats::Result run_in(const RunEnvironment& environment, const RunSettings& settings,
                     const http::Target& target, const Workload& workload) {
  return Runner(environment, settings, target, workload).run();
}

stats::Result run(const RunSettings& settings, const http::Target& target, const Workload& workload,
                  const RunHooks& hooks) {
  // How many arrivals will be there at once is not known. A warning says so if they run out.
  require_descriptors(settings.has_arrivals() ? connections_at_start(settings)
                                              : settings.shard.share_of(settings.connections),
                      threads_of(settings));
  net::SystemLoop loop;
  InterruptWatcher interrupt(loop, hooks.interrupt_descriptor);
  const RunEnvironment environment{loop, net::make_system_loop, [&] { return interrupt.fired; },
                                   hooks.on_progress};
  return run_in(environment, settings, target, workload);
}

}  // namespace hello::load
