#include "load/runner.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/eventfd.h>

#include "base/errors.hpp"
#include "load/assembly.hpp"
#include "load/server_meter.hpp"
#include "stats/trust.hpp"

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

void require_descriptors(std::uint64_t connections, std::uint64_t threads) {
  const std::uint64_t needed = connections + 4 * threads + 16;
  if (const std::uint64_t limit = raise_descriptor_limit(); limit < needed) {
    throw StartError(fmt::format(
        "{} connections need {} open files, but the hard limit is {}. Raise it ('ulimit -n {}' as "
        "root, or nofile in /etc/security/limits.conf), or use fewer connections.",
        connections, needed, limit, needed));
  }
}

/// Takes the workers through the phases of a run, from the caller's thread.
class Runner {
 public:
  Runner(const RunSettings& settings, const http::Target& target, const Workload& workload,
         const RunHooks& hooks)
      : settings_(settings),
        target_(target),
        hooks_(hooks),
        connections_(settings.shard.share_of(settings.connections)),
        server_(settings),
        crew_{settings, workload, RequestNumbers(connections_ * settings.in_flight),
              [this] { eventfd_write(doorbell_.get(), 1); }} {
    const auto threads = static_cast<std::uint32_t>(std::min<std::uint64_t>(settings.threads, connections_));
    require_descriptors(connections_, threads);
    for (std::uint32_t rank = 0; rank < threads; ++rank)
      workers_.push_back(std::make_unique<Worker>(crew_, target, Shard{rank, threads}));
  }

  stats::Result run() {
    connect();
    TimePoint start = await_start();
    if (settings_.warmup > 0s || settings_.warm_up_until_steady) start = warm_up(start);
    if (!timeline_.interrupted) measure(start);

    stats::Result result = assemble(settings_, timeline_, finish());
    result.body_checked = crew_.workload.checks_body();
    result.connections.protocol = target_.settings.http2 ? "HTTP/2" : "HTTP/1.1";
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
  template <typename Read>
  std::uint64_t sum(Read read) const {
    std::uint64_t total = 0;
    for (const auto& worker : workers_) total += std::invoke(read, *worker);
    return total;
  }

  std::uint64_t attempts_ended() const {
    return sum(&Worker::first_attempts_opened) + sum(&Worker::first_attempts_failed);
  }

  /// Shows progress until `until`, or until `over`, or an interruption.
  void wait(
      std::string_view phase, TimePoint until, const std::function<bool()>& over = [] { return false; }) {
    if (phase != progress_.phase) phase_began_ = Clock::now();
    progress_.phase = phase;
    for (TimePoint now = Clock::now(); now < until && !timeline_.interrupted && !over(); now = Clock::now()) {
      if (now >= sampled_at_ + kSamplePeriod) {
        sample(now);
        continue;
      }
      const timespec pause{0, (std::min(until, sampled_at_ + kSamplePeriod) - now).count()};
      pollfd watched[] = {{doorbell_.get(), POLLIN}, {hooks_.interrupt_descriptor, POLLIN}};
      ppoll(watched, 2, &pause, nullptr);
      if (eventfd_t rings = 0; watched[0].revents != 0) eventfd_read(doorbell_.get(), &rings);
      if (watched[1].revents != 0) interrupt();
    }
  }

  void interrupt() {
    timeline_.interrupted = Clock::now();
    for (const auto& worker : workers_) worker->interrupt(*timeline_.interrupted);
  }

  void sample(TimePoint now) {
    const std::uint64_t valid = sum(&Worker::valid_so_far);
    progress_.recent_rate =
        static_cast<double>(valid - std::exchange(valid_at_sample_, valid)) / to_seconds(now - sampled_at_);
    sampled_at_ = now;
    if (progress_.phase == "warming up" && settings_.warm_up_until_steady) {
      warmup_counts_.push_back(progress_.recent_rate * to_seconds(kSamplePeriod));
    }
    progress_.seconds = to_seconds(now - phase_began_);
    progress_.valid = valid - warmup_progress_.valid;
    progress_.failed = sum(&Worker::failed_so_far) - warmup_progress_.failed;
    progress_.fraction_done = progress_.phase == "measuring" ? std::optional(fraction_done()) : std::nullopt;
    if (hooks_.on_progress) hooks_.on_progress(progress_);
    if (progress_.fraction_done && ++samples_ % 4 == 0) server_.sample();
  }

  double fraction_done() const {
    const auto ended = static_cast<double>(progress_.valid + progress_.failed);
    const double count = settings_.count
                             ? std::max(1.0, static_cast<double>(settings_.shard.share_of(*settings_.count)))
                             : INFINITY;
    return std::min(1.0,
                    std::max(ended / count,
                             settings_.duration ? progress_.seconds / to_seconds(*settings_.duration) : 0));
  }

  void connect() {
    // With nothing open, the workers' own timeouts end the wait. Where nothing at all answers, the first few
    // will do.
    std::uint64_t opened = 0;
    do {
      opened = sum(&Worker::first_attempts_opened);
      wait("connecting", Clock::now() + kConnectSilence, [&] { return attempts_ended() == connections_; });
    } while (!timeline_.interrupted && attempts_ended() < connections_ &&
             (attempts_ended() == 0 || sum(&Worker::first_attempts_opened) > opened));
    if (timeline_.interrupted || sum(&Worker::first_attempts_opened) > 0) return;
    interrupt();
    for (const Worker::Report& report : finish()) {
      if (const auto& failure = report.first_open_failure)
        throw StartError(target_.explain(failure->cause, failure->detail, failure->error));
    }
  }

  /// Returns when the first request is due.
  TimePoint await_start() {
    if (!settings_.start_at) return Clock::now();
    const TimePoint start = Clock::now() + (*settings_.start_at - std::chrono::system_clock::now());
    wait("waiting", start - kNoticeWhenBusy);
    timeline_.start_lateness = std::max(Duration::zero(), Clock::now() + kNoticeWhenIdle - start);
    return start;
  }

  /// Returns when the window starts.
  TimePoint warm_up(TimePoint start) {
    if (timeline_.interrupted) return start;
    timeline_.warmup_start = start = std::max(start, Clock::now() + kNoticeWhenIdle);
    for (const auto& worker : workers_) worker->warm_up(start);
    TimePoint end = start + settings_.warmup;
    if (settings_.warm_up_until_steady) {
      wait("warming up", start + kLongestSteadyWait,
           [&] { return attempts_ended() == connections_ && stats::is_steady(warmup_counts_); });
      end = Clock::now() + kNoticeWhenBusy;
    }
    if (!settings_.count) return end;
    // Requests left over from the warm-up would swell the rate of a short count.
    for (const auto& worker : workers_) worker->end_warmup(end);
    wait("warming up", kNever, [&] { return sum(&Worker::quiet) == workers_.size(); });
    return Clock::now();
  }

  void measure(TimePoint start) {
    const bool seamless = timeline_.warmup_start != kNever && !settings_.count;
    if (!seamless) server_.begin_window();
    if (settings_.count && !settings_.rate) crew_.numbers.allow(settings_.shard.share_of(*settings_.count));
    timeline_.window_start = start = std::max(start, Clock::now() + kNoticeWhenIdle);
    if (settings_.duration) timeline_.window_end = start + *settings_.duration;
    for (const auto& worker : workers_) worker->measure(start, timeline_.window_end);
    if (seamless) {
      wait("warming up", start);
      server_.begin_window();
    }
    if (timeline_.warmup_start != kNever)
      warmup_progress_ = {.valid = sum(&Worker::valid_so_far), .failed = sum(&Worker::failed_so_far)};
    const auto all_done = [&] { return sum(&Worker::done) == workers_.size(); };
    wait("measuring", timeline_.window_end, all_done);
    server_.end_window();
    wait("finishing", kNever, all_done);
  }

  std::vector<Worker::Report> finish() {
    std::vector<Worker::Report> reports;
    reports.reserve(workers_.size());
    for (const auto& worker : workers_) reports.push_back(worker->finish());
    return reports;
  }

  const RunSettings& settings_;
  const http::Target& target_;
  const RunHooks& hooks_;
  const std::uint64_t connections_;  ///< In this process.
  ServerMeter server_;
  Descriptor doorbell_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  Crew crew_;
  std::vector<std::unique_ptr<Worker>> workers_;
  Timeline timeline_;

  stats::Progress progress_;
  stats::Progress warmup_progress_;
  TimePoint phase_began_;
  TimePoint sampled_at_ = Clock::now();
  std::uint64_t valid_at_sample_ = 0;
  std::uint64_t samples_ = 0;
  std::vector<double> warmup_counts_;
};

}  // namespace

stats::Result run(const RunSettings& settings, const http::Target& target, const Workload& workload,
                  const RunHooks& hooks) {
  return Runner(settings, target, workload, hooks).run();
}

}  // namespace hello::load
