#include <boost/circular_buffer.hpp>

#include "load/pacer.hpp"

namespace hello::load {
namespace {

/// At high rates, waking for each request would cost more than sending it. The wait counts as latency.
constexpr Duration kShortestSleep = std::chrono::microseconds(40);

/// A core is slow to wake from a long sleep, so it is woken early, and naps for the rest.
constexpr Duration kDeepSleep = std::chrono::milliseconds(2);
constexpr Duration kEarlyWake = std::chrono::microseconds(250);

/// A thread this far behind saves time by putting as many requests in one write as a connection takes.
constexpr Duration kFallingBehind = std::chrono::microseconds(200);

/// Requests that are due wait in no queue: the schedule simply stays behind the clock, in constant memory.
class OpenLoop final : public Pacer {
 public:
  explicit OpenLoop(const Context& context)
      : context_(context),
        ready_(context.links.size()),
        alarm_(context.loop, [this] { dispatch(Clock::now()); }) {}

  void begin(const Phase& phase) override {
    const RunSettings& settings = context_.settings;
    phase_ = phase;
    schedule_.emplace(
        phase.is_warmup ? RateProfile::constant(settings.rate->opening_rate()) : *settings.rate,
        settings.arrival, settings.seed, phase.is_warmup ? std::nullopt : settings.count,
        Schedule::Part{settings.shard, settings.shard.share_of(settings.connections), context_.thread});
    look_ahead();
    alarm_.cancel();
    dispatch(Clock::now());
  }

  void end_at(TimePoint end) override {
    phase_.end = end;
    if (schedule_) look_ahead();
  }

  void offer(Link& link, TimePoint now) override {
    enqueue(link);
    dispatch(now);
  }

  void blame(Link& link, const http::Failure& failure, TimePoint now) override {
    if (due_ > now || !link.has_free_lane()) return;
    link.fail_unconnected(next_number(), due_, failure, now);
    advance();
  }

  bool finished(TimePoint) const override { return due_ == kNever; }
  bool count_reached() const override { return schedule_ && schedule_->count_reached(); }

  void drop_backlog(TimePoint due_by, TimePoint now) override {
    for (; due_ <= due_by; advance()) context_.recorder.unsent(due_, now);
  }

 private:
  void enqueue(Link& link) {
    if (link.queued || !link.can_start()) return;
    link.queued = true;
    ready_.push_back(&link);
  }

  void dispatch(TimePoint now) {
    drop_backlog(now - context_.timeout, now);
    while (due_ <= now && !ready_.empty()) {
      Link& link = *ready_.front();
      ready_.pop_front();
      link.queued = false;
      // Otherwise requests go round the connections, so that none waits behind another needlessly.
      const bool share_a_write = ready_.empty() || now - due_ > kFallingBehind;
      while (due_ <= now && link.can_start()) {
        link.start(next_number(), due_, now);
        advance();
        if (!share_a_write) break;
      }
      link.flush();
      enqueue(link);
      now = Clock::now();
    }
    if (due_ == kNever || ready_.empty() || alarm_.pending()) return;
    alarm_.start_at(due_ - now > kDeepSleep ? due_ - kEarlyWake : std::max(due_, now + kShortestSleep));
  }

  std::uint64_t next_number() { return context_.settings.shard.position(*context_.numbers.take()); }

  void advance() {
    schedule_->advance();
    look_ahead();
  }

  void look_ahead() {
    const double seconds = schedule_->next();
    due_ = std::isinf(seconds) ? kNever : phase_.start + from_seconds(seconds);
    if (due_ >= phase_.end) due_ = kNever;
  }

  Context context_;
  Phase phase_;
  std::optional<Schedule> schedule_;
  TimePoint due_ = kNever;
  boost::circular_buffer<Link*> ready_;  ///< Longest unused first.
  net::Timer alarm_;
};

}  // namespace

std::unique_ptr<Pacer> make_open_loop(const Pacer::Context& context) {
  return std::make_unique<OpenLoop>(context);
}

}  // namespace hello::load
