#include "engine/pace/dispatcher.hpp"

namespace hello::load {
namespace {

using namespace std::chrono_literals;

/// At high rates, waking for each request would cost more than sending it. The wait counts as latency.
constexpr Duration kShortestSleep = 40us;

/// A core is slow to wake from a long sleep, so it is woken early, and sleeps briefly for the rest.
constexpr Duration kLongSleep = 2ms;
constexpr Duration kEarlyWake = 250us;

/// A thread this far behind saves time by putting as many requests in one write as a connection takes.
constexpr Duration kFallingBehind = 200us;

}  // namespace

Dispatcher::Dispatcher(const LoadSettings& settings, Pacer& pacer, Handover& handover, ThreadContext& thread,
                       std::deque<Session>& sessions)
    : settings_(settings),
      pacer_(pacer),
      handover_(handover),
      thread_(thread),
      sessions_(sessions),
      alarm_(thread.loop, [this] { follow_schedule(thread_.loop.now()); }) {}

void Dispatcher::begin(Phase phase) {
  pacer_.begin(phase);
  shares_schedule_ = pacer_.follows_schedule() && phase == Phase::kMeasure && pacer_.threads() > 1;
  resume(phase == Phase::kMeasure);
}

void Dispatcher::resume(bool in_window) {
  alarm_.cancel();
  if (pacer_.follows_schedule()) return follow_schedule(thread_.loop.now());
  // A small count is spread over the connections, not poured into the first one's pipeline.
  const std::uint64_t fair_share =
      settings_.count && in_window ? (*settings_.count - 1) / settings_.connections + 1 : UINT64_MAX;
  for (Session& session : sessions_) {
    if (!session.can_start()) continue;
    // Going round thousands of connections takes a while, and that delay is not the server's.
    const TimePoint now = thread_.loop.now();
    session.forget_wait(now);
    fill(session, fair_share, now);
  }
}

void Dispatcher::stop() {
  alarm_.cancel();
  set_stranded(false);
}

inline std::optional<DueRequest> Dispatcher::take(const Session& session, TimePoint now) {
  if (shares_schedule_ && handover_.oldest() < pacer_.next_due()) [[unlikely]] {
    if (const std::optional<DueRequest> request = handover_.take(now))
      return DueRequest{request->number, request->due, true};
  }
  return pacer_.take(session.ready_since(), now);
}

void Dispatcher::fill(Session& session, std::uint64_t most, TimePoint now) {
  std::uint64_t started = 0;
  for (; started < most && session.can_start(); ++started) {
    const std::optional<DueRequest> request = take(session, now);
    if (!request) break;
    thread_.loop.times_arrivals() && !request->was_handed_over
        ? start_without_own_delay(session, *request, now)
        : session.start(request->number, request->due, now);
  }
  if (started == 0) return;
  session.flush(now);
  if (thread_.loop.times_arrivals()) session.note_room(now);
}

/// The time in which the request was due and this connection had room for it is not the server's.
void Dispatcher::start_without_own_delay(Session& session, const DueRequest& request, TimePoint now) {
  const TimePoint idle_since =
      std::max({request.due, session.has_room_since(), std::exchange(last_start_, now)});
  if (idle_since < now - kLongLapse) {
    thread_.recorder.left_unobserved({idle_since, now});
    thread_.stall_watch.note_pause({idle_since, now});
  }
  const Duration late = session.note_lateness(request.due, now);
  // A request of the warm-up stays one.
  const bool keeps_phase =
      thread_.recorder.is_due_in_window(request.due + late) == thread_.recorder.is_due_in_window(request.due);
  thread_.lateness = {late, late > kShortestSleep && keeps_phase ? late : Duration()};
  session.start(request.number, request.due + thread_.lateness.taken_off, now);
  thread_.lateness = {};
}

void Dispatcher::fail_due_request(Session& session, const http::Failure& failure, TimePoint now) {
  if (!session.has_ready_user()) return;
  drop_expired(now);
  if (const std::optional<DueRequest> request = take(session, now))
    session.fail_unconnected(request->number, request->due, failure, now);
}

void Dispatcher::start_waiting_requests(TimePoint now) {
  if (pacer_.follows_schedule()) return;
  for (Session& session : sessions_) {
    fill(session, UINT64_MAX, now);  // It may have opened this very moment.
    while (session.is_waiting_for_socket()) {
      const std::optional<DueRequest> request = pacer_.take(session.ready_since(), now);
      if (!request) break;
      session.start(request->number, request->due, now);
    }
  }
}

void Dispatcher::drop_backlog(TimePoint due_by, TimePoint now) {
  while (const std::optional<Pacer::Backlog> backlog = pacer_.drop(due_by, now))
    thread_.recorder.unsent(backlog->due, backlog->count, now);
}

void Dispatcher::drop_rest(TimePoint now) {
  if (const std::uint64_t count = pacer_.drop_rest()) thread_.recorder.unsent(kNever, count, now);
}

void Dispatcher::drop_handed_over(TimePoint due_by, TimePoint now) {
  while (const std::optional<DueRequest> request = handover_.take(due_by))
    thread_.recorder.unsent(request->due, 1, now);
}

void Dispatcher::drop_expired(TimePoint now) {
  const TimePoint due_by = now - thread_.timeout();
  if (next_due() > due_by) return;
  drop_backlog(due_by, now);
  if (shares_schedule_) drop_handed_over(due_by, now);
}

void Dispatcher::set_stranded(bool stranded) {
  if (std::exchange(stranded_, stranded) != stranded) handover_.count_stranded(stranded);
}

void Dispatcher::hand_over_if_stranded(TimePoint now) {
  const bool cannot_send = !any_has_room() && thread_.client().open_connections() == 0;
  if (cannot_send && pacer_.next_due() <= now) handover_.give(pacer_, now);
  set_stranded(cannot_send && pacer_.next_due() != kNever);
}

void Dispatcher::offer_to_schedule(Session& session, TimePoint now) {
  enqueue(session);
  follow_schedule(now);
}

void Dispatcher::enqueue(Session& session) {
  if (!session.can_start()) return;
  if (session.continues_round()) session.unlink();
  if (!session.is_linked()) (session.continues_round() ? in_mid_round_ : between_rounds_).push_back(session);
}

void Dispatcher::follow_schedule(TimePoint now) {
  drop_expired(now);
  while (next_due() <= now && any_has_room()) {
    Session& session = (in_mid_round_.empty() ? between_rounds_ : in_mid_round_).front();
    session.unlink();
    // Requests go round the connections, so that none waits behind another needlessly.
    const bool share_a_write = !any_has_room() || now - next_due() > kFallingBehind;
    fill(session, share_a_write ? UINT64_MAX : 1, now);
    enqueue(session);
    now = thread_.loop.now();
  }
  if (shares_schedule_) hand_over_if_stranded(now);
  const TimePoint due = pacer_.next_due();
  if (due == kNever || !(any_has_room() || stranded_) || alarm_.pending()) return;
  if (due <= now) return alarm_.start_at(now + kLongSleep);  // The handover is full.
  alarm_.start_at(due - now > kLongSleep ? due - kEarlyWake : std::max(due, now + kShortestSleep));
}

}  // namespace hello::load
