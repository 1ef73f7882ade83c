#include "engine/worker.hpp"

#include "engine/browser/transcript.hpp"

namespace hello::load {
namespace {

using namespace std::chrono_literals;

/// A thread looks at least this often whether another has used up the count.
constexpr Duration kLongestSleep = 100ms;

/// A run that only a count can end stops when the server has been unreachable for this long.
constexpr Duration kLongestOutage = 5s;

std::vector<stats::Step> steps_of(const Workload& workload) {
  std::vector<stats::Step> steps;
  if (workload.steps() != Workload::Steps::kFew) return steps;
  for (std::string& name : workload.step_names())
    steps.push_back({.name = std::move(name),
                     .in_every_round = workload.is_in_every_round(steps.size()),
                     .in_setup = workload.is_in_setup(steps.size())});
  return steps;
}

http::HttpClient::Reopen reopening(const RunSettings& settings) {
  using enum http::HttpClient::Reopen;
  return settings.users ? kWhenNeeded : settings.rate ? kOnDemandIfUsedOnce : kAtOnce;
}

}  // namespace

Worker::Worker(RunContext& run, std::unique_ptr<net::EventLoop> loop, const http::Target& target,
               Shard thread)
    : run_(run),
      loop_(std::move(loop)),
      phases_(run.settings),
      recorder_(phases_, run.settings.is_open_loop(), steps_of(run.workload), run.step_table.get()),
      pacer_(run.settings, phases_, run.numbers, thread),
      client_(clients_.emplace_back(*loop_, target, reopening(run.settings),
                                    static_cast<http::HttpClient::Observer&>(*this))),
      thread_{*loop_, client_, recorder_, *this, run.settings.secrets},
      dispatcher_(run.settings, pacer_, run.handover, thread_, connections_),
      meter_(*loop_, clients_, phases_),
      phase_timer_(*loop_, [this] { enter_phase(loop_->now()); }),
      timeout_timer_(*loop_, [this] { time_out_requests(); }) {
  for (const http::Target& other : run.other_targets)
    clients_.emplace_back(*loop_, other, http::HttpClient::Reopen::kWhenNeeded, other_origin_observer_);
  thread_.clients = &clients_;
  add_users(thread);
  ++run.workers_running;
  loop_->post([this] {
    client_.open_gradually();
    meter_.watch_for_pauses();
    time_out_requests();
  });
  loop_->run_in_background([this](const std::exception& error) {
    threw = true;
    if (!done) end(Ending::kException, loop_->now());
    report_.recording.result.internal_error = error.what();
  });
}

void Worker::add_users(Shard thread) {
  const RunSettings& settings = run_.settings;
  const UserTraits traits = run_.workload.user_traits();
  BrowserSettings browser = settings.browser;
  browser.keeps_cookies |= traits.keeps_cookies;
  browser.follows_redirects |= traits.follows_redirects;
  if (browser.any() || clients_.size() > 1 || settings.transcript != nullptr)
    thread_.browsers = &browsers_.emplace(BrowserContext{browser, *run_.origins, settings.transcript});
  if (settings.transcript != nullptr) settings.transcript->name_steps(run_.workload.step_names());
  if (settings.users || traits.has_rounds || traits.has_setup)
    thread_.user_log = &user_log_.emplace(phases_, run_.headcount, settings.users || traits.has_rounds);
  if (settings.users) {
    population_ = (settings.has_arrivals() ? make_arrivals : make_residents)(
        {settings, run_.workload, phases_, thread, thread_, connections_});
    return;
  }
  for (std::uint64_t i = 0; i < thread.share_of(settings.shard.share_of(settings.connections)); ++i) {
    const std::uint64_t first_user = settings.shard.position(thread.position(i)) * settings.in_flight;
    std::vector<std::unique_ptr<User>> users(settings.in_flight);
    for (std::size_t user = 0; user < users.size(); ++user)
      users[user] = run_.workload.make_user_on_thread(thread.rank, first_user + user);
    connections_.emplace_back(thread_, std::move(users));
  }
  if (user_log_) user_log_->arrived(connections_.size() * settings.in_flight, TimePoint());
}

void Worker::wake() {
  loop_->post([this] {
    const TimePoint now = loop_->now();
    if (now >= next_phase_at_) enter_phase(now);
    if (done) return;
    dispatcher_.catch_up(now);
    end_if_over(now);
  });
}

void Worker::fill(Reading& reading) {
  if (done) return;
  loop_->post([this, &reading] {
    if (done) return;
    recorder_.fill(reading, loop_->now());
    if (user_log_) user_log_->copy_to(reading.counts);
    reading.is_filled = true;
    run_.wake_runner();
  });
}

bool Worker::fill_if_done(Reading& reading) const {
  if (!done) return false;
  reading.copy_final(report_.recording.result);
  reading.latest_failure = report_.recording.latest_failure;
  reading.is_filled = true;
  return true;
}

void Worker::stop() {
  loop_->stop();
  loop_->join();
}

void Worker::follow(const Phases& phases) {
  loop_->post([this, phases] {
    if (done) return;
    phases_ = phases;
    recorder_.follow_phases();
    const TimePoint now = loop_->now();
    if (!phases_.interrupted()) return enter_phase(now);
    if (phase_ >= Phase::kMeasure) {
      dispatcher_.drop_backlog(now, now);
      dispatcher_.start_waiting_requests(now);
    }
    end(Ending::kTimeUp, now);
  });
}

Worker::Report Worker::finish() {
  loop_->join();
  return std::move(report_);
}

void Worker::enter_phase(TimePoint now) {
  const Phase before = std::exchange(phase_, phases_.at(now));
  next_phase_at_ = phases_.next_change(now);
  phase_timer_.start_at(next_phase_at_);
  if (before < Phase::kWarmup && phase_ == Phase::kWarmup) dispatcher_.begin(Phase::kWarmup);
  if (before < Phase::kMeasure && phase_ >= Phase::kMeasure) {
    meter_.start();
    dispatcher_.begin(Phase::kMeasure);
    if (user_log_) user_log_->note_peak(now);
  }
  if (population_ && before < Phase::kWarmup && phase_ >= Phase::kWarmup)
    population_->begin(std::min(phases_.warmup().start, phases_.window().start));
  if (phase_ >= Phase::kWarmup) client_.open_all();
  if (phase_ == Phase::kSettling || phase_ == Phase::kDrain) {
    for (UserAgent& agent : thread_.in_flight) agent.review_stream();
  }
  if (before < Phase::kDrain && phase_ == Phase::kDrain) {
    meter_.stop();
    if (population_) population_->stop(now);
    dispatcher_.catch_up(now);
    dispatcher_.start_waiting_requests(now);
  }
  end_if_over(now);
}

void Worker::count_first_attempt(std::atomic<std::uint64_t>& outcomes) {
  ++outcomes;
  if (first_attempts_opened + first_attempts_failed == connections_.size()) run_.wake_runner();
}

void Worker::on_opened(const http::Opening& opening, bool first_attempt) {
  ++run_.open_connections;
  recorder_.opened(opening, loop_->now());
  if (first_attempt) count_first_attempt(first_attempts_opened);
}

void Worker::note_open_failure(const http::Failure& failure) {
  recorder_.open_failed();
  if (!report_.first_open_failure) report_.first_open_failure = failure;
  if (failure.error == EADDRNOTAVAIL || failure.error == EADDRINUSE) report_.out_of_ports = true;
  if (failure.error == EMFILE || failure.error == ENFILE) report_.out_of_descriptors = true;
}

void Worker::on_open_failed(const http::Failure& failure, bool first_attempt) {
  note_open_failure(failure);
  if (client_.open_connections() == 0) recorder_.unreachable(failure.attempt_began, loop_->now());
  if (first_attempt) count_first_attempt(first_attempts_failed);
}

void Worker::on_closed() {
  run_.last_closed.store(loop_->now(), std::memory_order_relaxed);
  --run_.open_connections;
}

void Worker::on_open_failed(Connection& connection, const http::Failure& failure, TimePoint now) {
  if (now >= next_phase_at_) enter_phase(now);
  if (done) return;
  // While another connection is open, it sends the request, and the server still sees the whole count.
  if (run_.open_connections == 0) dispatcher_.fail_due_request(connection, failure, now);
  if (!connection.has_request_in_flight()) on_idle(connection, now);
}

void Worker::on_progress(Connection& connection, TimePoint now) {
  if (now >= next_phase_at_) [[unlikely]] {
    enter_phase(now);
    if (done) return;
  }
  dispatcher_.offer(connection, now);
  if (!connection.has_request_in_flight()) on_idle(connection, now);
}

void Worker::on_idle(Connection& connection, TimePoint now) {
  if (winding_down_ || (!population_ && connection.has_no_user_left())) {
    close(connection, now);
  } else if (population_) {
    population_->on_idle(connection, now);
  }
  end_if_over(now);
}

void Worker::time_out_requests() {
  const TimePoint now = loop_->now();
  if (now >= next_phase_at_) enter_phase(now);
  if (done) return;
  const Duration timeout = thread_.timeout();
  auto& in_flight = thread_.in_flight;
  while (!in_flight.empty() && in_flight.front().waiting_since() + timeout <= now)
    in_flight.front().connection().time_out(in_flight.front(), now);
  dispatcher_.drop_expired(now);

  TimePoint next =
      std::min(now + kLongestSleep, (in_flight.empty() ? now : in_flight.front().waiting_since()) + timeout);
  if (const TimePoint end = phases_.window().end; end != kNever) next = std::min(next, end + timeout);
  timeout_timer_.start_at(next);
  end_if_over(now);
}

bool Worker::should_give_up(TimePoint now) const {
  const std::optional<TimePoint> since = client_.unreachable_since();
  return since && phases_.window().end == kNever && !dispatcher_.finished(now) &&
         run_.open_connections == 0 &&
         now - std::max(*since, run_.last_closed.load()) >= std::min(thread_.timeout(), kLongestOutage);
}

void Worker::end_if_over(TimePoint now) {
  const bool none_in_flight = thread_.in_flight.empty();
  if (phase_ == Phase::kSettling && none_in_flight && !settled.exchange(true)) run_.wake_runner();
  if (phase_ < Phase::kMeasure || (population_ && population_->is_catching_up())) return;

  if (none_in_flight && should_give_up(now) && !run_.gave_up.exchange(true)) run_.wake_workers();
  const bool gives_up = run_.gave_up;
  const bool drained_long_enough =
      phase_ == Phase::kDrain &&
      (now >= phases_.window().end + thread_.timeout() || (none_in_flight && client_.unreachable_since()));
  if (gives_up || drained_long_enough) {
    dispatcher_.drop_backlog(now, now);
    return end(gives_up ? Ending::kGaveUp : Ending::kTimeUp, now);
  }
  const bool nothing_left =
      dispatcher_.count_reached() ||
      (population_ ? population_->is_over() : closed_connections_ == connections_.size());
  if (!nothing_left && (phase_ == Phase::kMeasure || !dispatcher_.finished(now))) return;
  if (none_in_flight) return end(phase_ == Phase::kMeasure ? Ending::kNothingLeft : Ending::kTimeUp, now);
  if (std::exchange(winding_down_, true)) return;
  if (population_) population_->halt();
  // A server that takes one connection at a time would wait on an idle one for good.
  for (Connection& connection : connections_) {
    if (!connection.has_request_in_flight()) close(connection, now);
  }
}

void Worker::close(Connection& connection, TimePoint now) {
  if (connection.is_closed()) return;
  if (!pacer_.is_open_loop() && pacer_.count_reached() && connection.is_waiting_for_socket()) {
    const TimePoint since = std::max(connection.ready_since(), phases_.window().start);
    if (since < std::min(now, phases_.window().end)) report_.unserved_waits.push_back(now - since);
  }
  connection.close(now);
  ++closed_connections_;
}

void Worker::end(Ending ending, TimePoint now) {
  next_phase_at_ = kNever;
  phase_timer_.cancel();
  timeout_timer_.cancel();
  dispatcher_.stop();
  if (population_) population_->halt();
  if (--run_.workers_running == 0) dispatcher_.drop_handed_over(kNever, now);
  meter_.stop();
  for (UserAgent& agent : thread_.in_flight) agent.leave_unfinished(now);
  thread_.in_flight.clear();
  std::uint64_t never_served = 0;
  for (Connection& connection : connections_) {
    if (phase_ >= Phase::kWarmup && connection.never_served()) ++never_served;
    if (user_log_) user_log_->stuck_in_setup(connection.users_stuck_in_setup());
    close(connection, now);
    connection.settle_time(now);
  }

  report_.recording = recorder_.finish(now);
  if (user_log_) user_log_->add_to(report_.recording.result);
  report_.recording.result.connections.asked = connections_.size();
  report_.recording.result.connections.never_served = never_served;
  report_.usage = meter_.reading();
  report_.ended = now;
  report_.ending = ending;
  // At a fixed rate the other users take over, so a user that is done matters only if requests went unsent.
  if (!pacer_.is_open_loop() || (ending == Ending::kNothingLeft && !pacer_.finished(now)))
    report_.out_of_data = thread_.out_of_data;
  loop_->stop();
  done = true;
  // A thread with nothing in flight would not notice by itself that the count is used up.
  if (ending == Ending::kNothingLeft) run_.wake_workers();
  run_.wake_runner();
}

}  // namespace hello::load
