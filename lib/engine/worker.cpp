#include "engine/worker.hpp"

namespace hello::load {
namespace {

using namespace std::chrono_literals;

/// A thread looks at least this often whether another has used up the count.
constexpr Duration kLongestSleep = 100ms;

/// A run that only a count can end stops when the server has been unreachable for this long.
constexpr Duration kLongestOutage = 5s;

std::vector<stats::Step> steps_of(const Workload& workload) {
  std::vector<stats::Step> steps;
  if (workload.traits.steps != Workload::Steps::kFew) return steps;
  for (std::string& name : workload.step_names()) {
    const bool in_setup = steps.size() < workload.traits.setup_steps;
    steps.push_back({.name = std::move(name),
                     .in_every_round = workload.traits.has_rounds && !in_setup,
                     .in_setup = in_setup});
  }
  return steps;
}

http::HttpClient::Reopen reopening(const LoadSettings& settings) {
  using enum http::HttpClient::Reopen;
  return settings.has_own_users() ? kWhenNeeded : settings.is_scheduled() ? kOnDemandIfUsedOnce : kAtOnce;
}

}  // namespace

Worker::Worker(GroupContext& group, net::EventLoop& loop, const Phases& phases, const http::Target& target,
               Shard thread, std::function<void()> on_done)
    : group_(group),
      loop_(loop),
      on_done_(std::move(on_done)),
      phases_(phases),
      recorder_(phases_, group.settings.is_scheduled(), steps_of(group.workload), group.step_table.get(),
                figures_of(group.workload, group.settings), group.sampling),
      pacer_(group.settings, phases_, group.numbers, thread),
      client_(clients_.emplace_back(loop_, target, reopening(group.settings),
                                    static_cast<http::HttpClient::Observer&>(*this))),
      thread_{loop_,
              clients_,
              recorder_,
              *this,
              group.workload.traits.has_setup,
              group.settings.skips_thinking,
              group.settings.request_rate() != nullptr},
      dispatcher_(group.settings, pacer_, group.handover, thread_, sessions_),
      meter_(loop_, clients_, phases_),
      phase_timer_(loop_, [this] { enter_phase(loop_.now()); }),
      timeout_timer_(loop_, [this] { time_out_requests(); }) {
  for (const http::Target& other : group.other_channels)
    clients_.emplace_back(loop_, other, http::HttpClient::Reopen::kWhenNeeded, other_channel_observer_);

  if (group.workload.traits.runs_slow_code) loop_.expect_slow_code();
  // A closed loop that never pauses asks only how much the server can do, and stamps would slow it down.
  if (group.settings.is_scheduled() || group.settings.has_own_users() ||
      group.workload.traits.longest_think > 0s)
    loop_.time_arrivals();
  add_users(thread);
  ++group.workers_running;
  settled = !phases_.needs_settling();
  loop_.post([this] {
    for (Session& session : sessions_) session.wake_users();
    client_.open_gradually();
    meter_.watch_for_pauses();
    time_out_requests();
  });
}

void Worker::abandon(const std::exception& error) {
  threw = true;
  if (!done) end(Ending::kException, loop_.now());
  report_.recording.result.internal_error = error.what();
}

void Worker::add_users(Shard thread) {
  const LoadSettings& settings = group_.settings;
  const Workload& workload = group_.workload;
  if (counts_rounds(workload, settings) || thread_.has_setup) {
    const stats::FigureIndex round{workload.traits.figures.size()};
    thread_.user_log = &user_log_.emplace(
        phases_, group_.headcount, recorder_,
        counts_rounds(workload, settings) ? std::optional(round) : std::nullopt, thread_.timeout());
  }
  if (settings.has_own_users()) {
    population_ = (settings.user_rate() != nullptr ? make_arrivals : make_residents)(
        {group_.run, settings, workload, phases_, thread, thread_, sessions_});
    return;
  }
  for (std::uint64_t i = 0; i < thread.share_of(settings.own_connections()); ++i) {
    const std::uint64_t first_user = settings.shard.position(thread.position(i)) * settings.in_flight;
    std::vector<std::unique_ptr<User>> users(settings.in_flight);
    for (std::size_t user = 0; user < users.size(); ++user)
      users[user] = workload.make_user({first_user + user, thread.rank});
    sessions_.emplace_back(thread_, std::move(users));
  }
  if (user_log_) user_log_->arrived(sessions_.size() * settings.in_flight, TimePoint());
}

void Worker::wake() {
  loop_.post([this] {
    const TimePoint now = loop_.now();
    if (now >= next_phase_at_) enter_phase(now);
    if (done) return;
    dispatcher_.catch_up(now);
    end_if_over(now);
  });
}

void Worker::fill(Reading& reading) {
  if (done) return;
  loop_.post([this, &reading] {
    if (done) return;
    recorder_.fill(reading, loop_.now());
    if (user_log_) user_log_->copy_to(reading.counts);
    reading.is_filled = true;
    group_.wake_runner();
  });
}

bool Worker::fill_if_done(Reading& reading) const {
  if (!done) return false;
  reading.copy_final(report_.recording.result);
  reading.latest_failure = report_.recording.latest_failure;
  reading.is_filled = true;
  return true;
}

void Worker::hold() {
  is_idle = false;
  loop_.post([this] {
    if (done) return;
    const TimePoint now = loop_.now();
    pacer_.hold(now);
    end_if_over(now);
  });
}

void Worker::release() {
  loop_.post([this] {
    const TimePoint now = loop_.now();
    if (now >= next_phase_at_) enter_phase(now);
    if (done || pacer_.held_since() == kNever) return;
    sample_began_ = now;
    cpu_at_sample_ = loop_.cpu_seconds();
    pacer_.release(now);
    for (Session& session : sessions_) session.forget_wait(now);
    dispatcher_.resume(/*in_window=*/true);
  });
}

void Worker::ask_for_sample() {
  has_sample = false;
  sample = {};
  loop_.post([this] {
    if (done) return;
    const TimePoint now = loop_.now();
    sample = recorder_.take_sample();
    // A turn of a schedule is over when its last request is sent, which a backlog puts off.
    const Duration last_wait = pacer_.follows_schedule() ? sample.latency.percentile(50).value_or(0s) : 0s;
    const TimePoint last_answer = recorder_.last_answer().value_or(TimePoint());
    const TimePoint end = std::min(now, std::max(pacer_.held_since(), last_answer - last_wait));
    if (user_log_) sample.rounds = user_log_->take_rounds();
    sample.seconds =
        std::max(0.0, to_seconds(end - std::max(std::exchange(sample_began_, now), phases_.window().start)));
    const double cpu = loop_.cpu_seconds();
    sample.generator.cpu_seconds = cpu - std::exchange(cpu_at_sample_, cpu);
    has_sample = true;
    group_.wake_runner();
  });
}

void Worker::follow(const Phases& phases) {
  loop_.post([this, phases] {
    if (done) return;
    phases_ = phases;
    recorder_.follow_phases();
    const TimePoint now = loop_.now();
    if (!phases_.interrupted()) return enter_phase(now);
    if (phase_ >= Phase::kMeasure) {
      dispatcher_.drop_backlog(now, now);
      dispatcher_.start_waiting_requests(now);
    }
    end(Ending::kTimeUp, now);
  });
}

void Worker::enter_phase(TimePoint now) {
  const Phase before = std::exchange(phase_, phases_.at(now));
  next_phase_at_ = phases_.next_change(now);
  phase_timer_.start_at(next_phase_at_);
  if (before < Phase::kWarmup && phase_ >= Phase::kWarmup && !client_.target().settings.keep_alive) {
    // Each request is to pay for a connection of its own, the first ones too.
    for (Session& session : sessions_) session.drop_open_socket();
  }
  if (before < Phase::kWarmup && phase_ == Phase::kWarmup) dispatcher_.begin(Phase::kWarmup);
  if (before < Phase::kMeasure && phase_ >= Phase::kMeasure) {
    meter_.start();
    dispatcher_.begin(Phase::kMeasure);
    if (user_log_) user_log_->note_peak(now);
  }
  if (population_ && before < Phase::kWarmup && phase_ >= Phase::kWarmup)
    population_->begin(std::min(phases_.warmup().start, phases_.window().start));
  if (phase_ >= Phase::kWarmup) client_.open_all();
  if (phase_ != before && (phase_ == Phase::kSettling || phase_ == Phase::kDrain)) {
    for (const Attempt& attempt : thread_.in_flight) attempt.operation().wind_down();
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
  if (first_attempts_opened + first_attempts_failed == sessions_.size()) group_.wake_runner();
}

void Worker::on_opened(const http::Opening& opening, bool first_attempt) {
  ++group_.open_connections;
  recorder_.opened(opening, loop_.now());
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
  if (client_.open_connections() == 0) recorder_.unreachable(failure.attempt_began, loop_.now());
  if (first_attempt) count_first_attempt(first_attempts_failed);
}

void Worker::on_closed() {
  group_.last_closed.store(loop_.now(), std::memory_order_relaxed);
  --group_.open_connections;
}

void Worker::on_open_failed(Session& session, const http::Failure& failure, TimePoint now) {
  if (now >= next_phase_at_) enter_phase(now);
  if (done) return;
  // While another connection is open, it sends the request, and the server still sees the whole count.
  if (group_.open_connections == 0) dispatcher_.fail_due_request(session, failure, now);
  if (!session.has_request_in_flight()) on_idle(session, now);
}

void Worker::on_progress(Session& session, TimePoint now) {
  if (now >= next_phase_at_) [[unlikely]] {
    enter_phase(now);
    if (done) return;
  }
  dispatcher_.offer(session, now);
  if (!session.has_request_in_flight()) on_idle(session, now);
}

void Worker::on_idle(Session& session, TimePoint now) {
  if (winding_down_ || (!population_ && session.has_no_user_left())) {
    close(session, now);
  } else if (population_) {
    population_->on_idle(session, now);
  }
  end_if_over(now);
}

void Worker::time_out_requests() {
  const TimePoint now = loop_.now();
  if (now >= next_phase_at_) enter_phase(now);
  if (done) return;
  const Duration timeout = thread_.timeout();
  auto& in_flight = thread_.in_flight;
  while (!in_flight.empty() && in_flight.front().waiting_since() + timeout <= now)
    in_flight.front().operation().time_out(now);
  dispatcher_.drop_expired(now);
  recorder_.flush_log();

  TimePoint next =
      std::min(now + kLongestSleep, (in_flight.empty() ? now : in_flight.front().waiting_since()) + timeout);
  if (const TimePoint end = phases_.window().end; end != kNever) next = std::min(next, end + timeout);
  timeout_timer_.start_at(next);
  end_if_over(now);
}

bool Worker::should_give_up(TimePoint now) const {
  const std::optional<TimePoint> since = client_.unreachable_since();
  return since && phases_.window().end == kNever && !dispatcher_.finished(now) &&
         group_.open_connections == 0 &&
         now - std::max(*since, group_.last_closed.load()) >= std::min(thread_.timeout(), kLongestOutage);
}

void Worker::end_if_over(TimePoint now) {
  const bool none_in_flight = thread_.in_flight.empty();
  if (phase_ == Phase::kSettling && none_in_flight && !settled.exchange(true)) group_.wake_runner();
  if (none_in_flight && pacer_.held_since() != kNever && pacer_.next_due() == kNever &&
      !is_idle.exchange(true))
    group_.wake_runner();
  if (phase_ < Phase::kMeasure || (population_ && population_->is_catching_up())) return;

  if (none_in_flight && should_give_up(now) && !group_.gave_up.exchange(true)) group_.wake_workers();
  const bool gives_up = group_.gave_up;
  const bool drained_long_enough =
      phase_ == Phase::kDrain &&
      (now >= phases_.window().end + thread_.timeout() || (none_in_flight && client_.unreachable_since()));
  if (gives_up || drained_long_enough) {
    dispatcher_.drop_backlog(now, now);
    return end(gives_up ? Ending::kGaveUp : Ending::kTimeUp, now);
  }
  const bool nothing_left = dispatcher_.count_reached() ||
                            (population_ ? population_->is_over() : closed_sessions_ == sessions_.size());
  if (!nothing_left && (phase_ == Phase::kMeasure || !dispatcher_.finished(now))) return;
  if (none_in_flight && pacer_.next_due() != kNever && thread_.out_of_data.empty()) {
    // The schedule goes on, with nobody left to follow it.
    if (phase_ == Phase::kDrain) dispatcher_.drop_backlog(now, now);
    dispatcher_.drop_rest(now);
    return end(Ending::kTimeUp, now);
  }
  if (none_in_flight) return end(phase_ == Phase::kMeasure ? Ending::kNothingLeft : Ending::kTimeUp, now);
  if (std::exchange(winding_down_, true)) return;
  if (population_) population_->halt();
  // A server that takes one connection at a time would wait on an idle one for good.
  for (Session& session : sessions_) {
    if (!session.has_request_in_flight()) close(session, now);
  }
}

void Worker::close(Session& session, TimePoint now) {
  if (session.is_closed()) return;
  if (!pacer_.follows_schedule() && pacer_.count_reached() && session.is_waiting_for_socket()) {
    const TimePoint since = std::max(session.ready_since(), phases_.window().start);
    if (since < std::min(now, phases_.window().end)) report_.unserved_waits.push_back(now - since);
  }
  session.close(now);
  ++closed_sessions_;
}

void Worker::count_connections(stats::Connections& connections, TimePoint now) const {
  const TimePoint start = std::min(phases_.window().start, now);
  const TimePoint middle = start + (std::min(phases_.window().end, now) - start) / 2;
  // An arrival that is turned away has its own failed round, and the next takes its place.
  const bool can_starve = phase_ >= Phase::kWarmup && group_.settings.user_rate() == nullptr;
  connections.asked = sessions_.size();
  for (const Session& session : sessions_) {
    if (phase_ >= Phase::kWarmup && session.never_served()) ++connections.never_served;
    if (can_starve && (session.never_served() || session.unserved_since() < middle)) ++connections.starved;
    connections.most_in_flight =
        std::max<std::uint64_t>(connections.most_in_flight, session.most_in_flight());
  }
}

void Worker::end(Ending ending, TimePoint now) {
  next_phase_at_ = kNever;
  phase_timer_.cancel();
  timeout_timer_.cancel();
  dispatcher_.stop();
  if (population_) population_->halt();
  if (--group_.workers_running == 0) dispatcher_.drop_handed_over(kNever, now);
  meter_.stop();
  while (!thread_.in_flight.empty()) thread_.in_flight.front().cut_off(now);
  for (Session& session : sessions_) {
    close(session, now);
    session.settle_time(now);
  }

  report_.recording = recorder_.finish(now);
  if (user_log_) user_log_->copy_to(report_.recording.result);
  count_connections(report_.recording.result.connections, now);
  report_.usage = meter_.reading();
  report_.times_arrivals = loop_.times_arrivals();
  report_.ended = now;
  report_.ending = ending;
  // At a fixed rate the other users take over, so a user that is done matters only if requests went unsent.
  if (!pacer_.follows_schedule() || (ending == Ending::kNothingLeft && !pacer_.finished(now)))
    report_.out_of_data = thread_.out_of_data;
  done = true;
  on_done_();
  // A thread with nothing in flight would not notice by itself that the count is used up.
  if (ending == Ending::kNothingLeft) group_.wake_workers();
  group_.wake_runner();
}

}  // namespace hello::load
