#include "engine/thread_meter.hpp"

namespace hello::load {
namespace {

using namespace std::chrono_literals;

constexpr Duration kHeartbeatPeriod = 10ms;

/// A timer is this late now and then even on a quiet machine.
constexpr Duration kUsualLateness = 2ms;

}  // namespace

ThreadMeter::ThreadMeter(net::EventLoop& loop, const std::deque<http::HttpClient>& clients,
                         const Phases& phases)
    : loop_(loop), clients_(clients), phases_(phases), heartbeat_(loop, [this] {
        check_for_pause();
        heartbeat_.start_at(last_beat_ + kHeartbeatPeriod);
      }) {}

std::uint64_t ThreadMeter::total(std::uint64_t (http::HttpClient::*bytes)() const) const {
  std::uint64_t sum = 0;
  for (const http::HttpClient& client : clients_) sum += (client.*bytes)();
  return sum;
}

void ThreadMeter::watch_for_pauses() {
  last_beat_ = loop_.now();
  cpu_at_last_beat_ = loop_.cpu_seconds();
  heartbeat_.start_at(last_beat_ + kHeartbeatPeriod);
}

void ThreadMeter::start() {
  at_start_ = Usage{loop_.cpu_seconds(), total(&http::HttpClient::bytes_delivered),
                    total(&http::HttpClient::bytes_received)};
}

void ThreadMeter::check_for_pause() {
  const Duration elapsed = loop_.now() - last_beat_;
  const double cpu_seconds = loop_.cpu_seconds();
  const Duration worked = from_seconds(cpu_seconds - std::exchange(cpu_at_last_beat_, cpu_seconds));
  last_beat_ += elapsed;
  // A heartbeat that is later than the thread's own work can explain was held up from outside.
  const Duration lateness = elapsed - kHeartbeatPeriod;
  if (lateness <= std::max(worked, kUsualLateness)) return;
  const Span pause{last_beat_ - std::min(lateness, elapsed - worked), last_beat_};
  reading_.paused += pause.overlap(phases_.window());
}

void ThreadMeter::stop() {
  if (!heartbeat_.pending()) return;
  heartbeat_.cancel();
  if (!at_start_) return;
  check_for_pause();
  reading_.cpu_seconds = cpu_at_last_beat_ - at_start_->cpu_seconds;
  reading_.bytes_delivered = total(&http::HttpClient::bytes_delivered) - at_start_->bytes_delivered;
  reading_.bytes_received = total(&http::HttpClient::bytes_received) - at_start_->bytes_received;
}

}  // namespace hello::load
