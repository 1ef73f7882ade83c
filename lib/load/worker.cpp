#include "load/worker.hpp"

#include "base/process.hpp"

namespace hello::load {
namespace {

using namespace std::chrono_literals;

constexpr Duration kTickPeriod = 100ms;

/// More first connections at once would overflow a server's listen queue, and wait out a retransmission.
constexpr std::size_t kConnectsAtOnce = 100;

/// A run that only a count can end stops when the server has been unreachable for this long.
constexpr Duration kLongestOutage = 5s;

}  // namespace

Worker::Worker(Crew& crew, const http::Target& target, Shard thread)
    : crew_(crew),
      target_(target),
      recorder_(crew.settings.rate.has_value(), crew.workload.step_names()),
      numbers_(crew.numbers),
      link_context_{loop_, target_, recorder_, *this, crew.settings.secrets, crew.settings.rate.has_value()},
      change_(loop_, [this] { change_state(); }),
      tick_(loop_, [this] { tick(); }) {
  const RunSettings& settings = crew.settings;
  for (std::uint64_t i = 0; i < thread.share_of(settings.shard.share_of(settings.connections)); ++i) {
    const std::uint64_t first_lane = settings.shard.position(thread.position(i)) * settings.in_flight;
    std::vector<std::unique_ptr<User>> users(settings.in_flight);
    for (std::size_t lane = 0; lane < users.size(); ++lane) {
      users[lane] = crew.workload.make_user(first_lane + lane);
    }
    links_.push_back(std::make_unique<Link>(link_context_, std::move(users)));
  }
  pacer_ = (settings.rate ? make_open_loop : make_closed_loop)(
      {settings, thread, target_.settings.timeout, loop_, links_, numbers_, recorder_});
  thread_ = std::jthread([this] {
    connect_more(kConnectsAtOnce);
    tick();
    loop_.run();
  });
}

Worker::~Worker() {
  if (thread_.joinable()) interrupt(Clock::now());
}

void Worker::warm_up(TimePoint start) {
  loop_.post([this, start] {
    warmup_start_ = start;
    recorder_.begin_warmup(start);
    plan_change(start, State::kWarmup);
  });
}

void Worker::end_warmup(TimePoint end) {
  loop_.post([this, end] {
    warmup_end_ = end;
    if (state_ == State::kWarmup) pacer_->end_at(end);
    tick();
  });
}

void Worker::measure(TimePoint start, TimePoint end) {
  loop_.post([this, start, end] {
    window_start_ = start;
    window_end_ = end;
    recorder_.set_window(start, end);
    warmup_end_ = std::min(warmup_end_, start);
    if (state_ == State::kWarmup && crew_.settings.rate) pacer_->end_at(warmup_end_);
    if (change_time_ == kNever) plan_change(start, State::kMeasure);
  });
}

void Worker::interrupt(TimePoint now) {
  loop_.post([this, now] {
    if (state_ == State::kDone) return;
    recorder_.cut_window(now);
    if (state_ >= State::kMeasure) pacer_->drop_backlog(now, now);
    conclude(Clock::now());
  });
}

Worker::Report Worker::finish() {
  thread_.join();
  return std::move(report_);
}

void Worker::plan_change(TimePoint when, State state) {
  change_time_ = when;
  next_state_ = state;
  if (when != kNever) change_.start_at(when);
}

void Worker::change_state() {
  change_.cancel();
  state_ = next_state_;
  if (state_ == State::kWarmup) {
    plan_change(window_start_, State::kMeasure);
    pacer_->begin({warmup_start_, warmup_end_, /*is_warmup=*/true});
  } else if (state_ == State::kMeasure) {
    plan_change(window_end_, State::kDrain);
    meter_at_start_ = read_meter();
    if (crew_.settings.count) numbers_.forget();
    pacer_->begin({window_start_, window_end_});
  } else {
    plan_change(kNever, State::kDone);
    close_meter();
  }
  connect_more(links_.size());
  review(Clock::now());
}

void Worker::connect_more(std::size_t most) {
  for (; most > 0 && links_begun_ < links_.size(); --most) links_[links_begun_++]->connect();
}

void Worker::note_first_attempt(const Link& link, std::atomic<std::uint64_t>& outcomes) {
  if (link.attempts() != 1) return;
  ++outcomes;
  connect_more(1);
  if (first_attempts_opened + first_attempts_failed == links_.size()) crew_.notify();
}

void Worker::on_opened(Link& link) {
  ++crew_.open_connections;
  ++links_open_;
  unreachable_since_.reset();
  note_first_attempt(link, first_attempts_opened);
}

void Worker::on_closed(Link&) {
  --crew_.open_connections;
  --links_open_;
}

void Worker::on_open_failed(Link& link, const http::Failure& failure) {
  const TimePoint now = Clock::now();
  if (!report_.first_open_failure) report_.first_open_failure = failure;
  if (failure.error == EADDRNOTAVAIL || failure.error == EADDRINUSE) report_.out_of_ports = true;
  if (failure.error == EMFILE || failure.error == ENFILE) report_.out_of_descriptors = true;
  if (links_open_ == 0 && !unreachable_since_) unreachable_since_ = now;
  note_first_attempt(link, first_attempts_failed);
  // While another connection is open, it sends the request, and the server still sees the whole count.
  if (crew_.open_connections == 0) pacer_->blame(link, failure, now);
  review(now);
}

void Worker::on_ready(Link& link, TimePoint now) {
  if (now >= change_time_) change_state();
  if (state_ == State::kDone) return;
  pacer_->offer(link, now);
  if (winding_down_ && link.is_idle()) link.close();
  if (link.is_idle()) review(now);
}

void Worker::tick() {
  const TimePoint now = Clock::now();
  const Duration timeout = target_.settings.timeout;
  auto& in_flight = link_context_.in_flight;
  while (!in_flight.empty() && in_flight.front().times().sent + timeout <= now) {
    in_flight.front().link().time_out(in_flight.front(), now);
  }
  pacer_->drop_backlog(now - timeout, now);
  TimePoint next =
      std::min(now + kTickPeriod, (in_flight.empty() ? now : in_flight.front().times().sent) + timeout);
  for (const TimePoint moment : {warmup_end_, window_end_ == kNever ? kNever : window_end_ + timeout}) {
    if (moment > now) next = std::min(next, moment);
  }
  tick_.start_at(next);
  review(now);
}

/// Sees whether a phase is over.
void Worker::review(TimePoint now) {
  if (state_ == State::kConnecting || state_ == State::kDone) return;
  const bool none_in_flight = link_context_.in_flight.empty();
  if (state_ == State::kWarmup) {
    if (now < warmup_end_ || quiet) return;
    pacer_->end_at(warmup_start_);  // What is still waiting is not worth sending.
    quiet = none_in_flight;
    if (quiet) crew_.notify();
    return;
  }

  const Duration timeout = target_.settings.timeout;
  const bool overdue = state_ == State::kDrain && now >= window_end_ + timeout;
  const bool unreachable = unreachable_since_.has_value() && none_in_flight;
  report_.gave_up = unreachable && window_end_ == kNever && !pacer_->finished(now) &&
                    now - *unreachable_since_ >= std::min(timeout, kLongestOutage);
  if (overdue || report_.gave_up || (unreachable && state_ == State::kDrain)) {
    pacer_->drop_backlog(now, now);
    return conclude(now);
  }
  if (!pacer_->finished(now) || (state_ == State::kMeasure && !pacer_->count_reached())) return;
  if (none_in_flight) return conclude(now);
  if (std::exchange(winding_down_, true)) return;
  // A server that takes one connection at a time would wait on an idle one for good.
  for (const auto& link : links_) {
    if (link->is_idle()) link->close();
  }
}

Worker::Meter Worker::read_meter() const {
  Meter meter{thread_cpu_seconds()};
  for (const auto& link : links_) {
    meter.delivered += link->client().bytes_delivered();
    meter.received += link->client().bytes_received();
  }
  return meter;
}

void Worker::close_meter() {
  if (!meter_at_start_) return;
  const Meter end = read_meter();
  in_window_ = {end.cpu_seconds - meter_at_start_->cpu_seconds, end.delivered - meter_at_start_->delivered,
                end.received - meter_at_start_->received};
  meter_at_start_.reset();
}

void Worker::conclude(TimePoint now) {
  report_.count_reached = state_ == State::kMeasure && pacer_->count_reached();
  const bool had_work = state_ != State::kConnecting;
  state_ = State::kDone;
  close_meter();
  for (const Lane& lane : link_context_.in_flight) recorder_.unfinished(lane.times(), now);
  link_context_.in_flight.clear();
  pacer_->end_at(TimePoint());
  change_time_ = kNever;
  change_.cancel();
  tick_.cancel();

  stats::Result& result = report_.result = recorder_.finish(now);
  result.traffic.socket_sent = in_window_.delivered;
  result.traffic.socket_received = in_window_.received;
  result.connections.asked = links_.size();
  for (const auto& link : links_) {
    if (had_work && link->never_served()) ++result.connections.never_served;
    link->close();
  }
  report_.cpu_seconds = in_window_.cpu_seconds;
  report_.last_answer = recorder_.last_answer();
  report_.warmup_failures = recorder_.warmup_failures();
  report_.ended = now;
  loop_.stop();
  done = true;
  crew_.notify();
}

}  // namespace hello::load
