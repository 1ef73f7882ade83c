#include "load/pacer.hpp"

namespace hello::load {
namespace {

class ClosedLoop final : public Pacer {
 public:
  explicit ClosedLoop(const Context& context) : context_(context) {}

  void begin(const Phase& phase) override {
    phase_ = phase;
    // A small count is spread over the connections, not poured into the first one's pipeline.
    const RunSettings& settings = context_.settings;
    const std::uint64_t fair_share =
        !settings.count || phase.is_warmup ? UINT64_MAX : (*settings.count - 1) / settings.connections + 1;
    for (const auto& link : context_.links) fill(*link, fair_share, Clock::now());
  }

  void end_at(TimePoint end) override { phase_.end = end; }
  void offer(Link& link, TimePoint now) override { fill(link, UINT64_MAX, now); }

  void blame(Link& link, const http::Failure& failure, TimePoint now) override {
    if (now >= phase_.end || !link.has_free_lane()) return;
    if (const auto number = context_.numbers.take())
      link.fail_unconnected(context_.settings.shard.position(*number), now, failure, now);
  }

  bool finished(TimePoint now) const override { return now >= phase_.end || count_reached(); }
  bool count_reached() const override { return context_.numbers.exhausted(); }

 private:
  void fill(Link& link, std::uint64_t most, TimePoint now) {
    if (now >= phase_.end) return;
    // Waiting for a new connection is part of a request's time, as it is for a user.
    const TimePoint due = std::max(phase_.start, link.waiting_since().value_or(now));
    for (; most > 0 && link.can_start(); --most) {
      const auto number = context_.numbers.take();
      if (!number) break;
      link.start(context_.settings.shard.position(*number), due, now);
    }
    link.flush();
  }

  Context context_;
  Phase phase_;  ///< Over before it is begun.
};

}  // namespace

std::unique_ptr<Pacer> make_closed_loop(const Pacer::Context& context) {
  return std::make_unique<ClosedLoop>(context);
}

}  // namespace hello::load
