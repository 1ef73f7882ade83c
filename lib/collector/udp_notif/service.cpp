#include "collector/udp_notif/service.hpp"

#include <fmt/format.h>
#include <glog/logging.h>

#include <string>
#include <utility>

#include "base/errors.hpp"
#include "base/signals.hpp"

namespace hello::server::udp_notif {
namespace {

constexpr Duration kTickPeriod = std::chrono::milliseconds(100);
constexpr Duration kDrainPeriod = std::chrono::milliseconds(2);
constexpr int kBatchesPerTurn = 4;

RouteContext with_own(const RouteContext& shared, net::EventLoop& loop, http::MemoryBudget::Share& memory,
                      LoopCounters& counters) {
  return {.settings = shared.settings,
          .index = shared.settings.http.threads,
          .loop = loop,
          .memory = memory,
          .counters = counters,
          .sink = shared.sink,
          .refusals = shared.refusals,
          .all_counters = shared.all_counters,
          .http = shared.http,
          .message_interval = shared.settings.message_interval};
}

}  // namespace

Service::Service(const RouteContext& shared, LoopCounters& counters, const net::Endpoint& host)
    : memory_(shared.memory.budget()),
      socket_(host, shared.settings.collector.udp->port),
      figures_{.port = socket_.endpoint().port()},
      receiver_(with_own(shared, loop_, memory_, counters), *shared.settings.collector.udp, figures_) {
  if (const int error = loop_.poller().watch(socket_.descriptor(), *this, false))
    throw StartError("cannot watch the UDP-Notif port: " + errno_text(error));
  counters.udp = &figures_;
}

Service::~Service() {
  stop();
}

void Service::start() {
  LOG(INFO) << "Listening for UDP-Notif on " << endpoint().text() << ".";
  LOG_IF(WARNING, socket_.buffer_size() < Socket::kWantedBufferSize)
      << "The kernel holds only " << format_size(socket_.buffer_size())
      << " of unread datagrams, so a burst may be dropped. To allow more, run: sysctl net.core.rmem_max="
      << Socket::kWantedBufferSize;
  tick_.start_after(kTickPeriod);
  const SignalsBlocked blocked;
  loop_.run_in_background(nullptr);
  is_running_ = true;
}

void Service::on_ready(net::Readiness) {
  for (int batch = 0; batch < kBatchesPerTurn; ++batch) {
    if (!read_batch()) return;
  }
  read_more_.start_after({});
}

bool Service::read_batch() {
  const TimePoint now = loop_.now();
  if (now >= deadline_) return false;
  const std::size_t count = socket_.receive();
  for (std::size_t i = 0; i < count; ++i) receiver_.take(socket_.source(i), socket_.bytes(i), now);
  return count == Socket::kBatchSize;
}

void Service::tick() {
  count_drops();
  receiver_.tick(loop_.now());
  tick_.start_after(kTickPeriod);
}

void Service::count_drops() {
  const std::uint32_t drops = socket_.take_drops();
  if (drops == 0) return;
  figures_.count(DatagramOutcome::kDropped, drops);
  if (deadline_ != kNever) return;
  LOG_EVERY_T(WARNING, 10)
      << "The kernel has dropped "
      << figures_.datagrams[static_cast<std::size_t>(DatagramOutcome::kDropped)].get()
      << " UDP-Notif datagrams so far. They came faster than they were read, or damaged.";
}

void Service::begin_drain(TimePoint deadline) {
  if (!is_running_) return;
  loop_.post([this, deadline] {
    deadline_ = deadline;
    socket_.drop_further_datagrams();
    drain();
  });
}

void Service::drain() {
  on_ready({});
  const bool is_done = !read_more_.pending() && !receiver_.is_busy();
  if (is_done || loop_.now() >= deadline_) return drained_.set_value();
  drain_.start_after(kDrainPeriod);
}

void Service::await_drain() {
  if (is_running_) drained_.get_future().wait();
}

void Service::stop() {
  if (!std::exchange(is_running_, false)) return;
  loop_.stop();
  loop_.join();
  // The time limit matters only if the kernel refused to drop further datagrams.
  const TimePoint limit = Clock::now() + std::chrono::seconds(1);
  while (const std::size_t unread = Clock::now() < limit ? socket_.receive() : 0)
    figures_.count(DatagramOutcome::kUnavailable, unread);
  count_drops();
  receiver_.give_up();
  log_totals();
}

void Service::log_totals() const {
  std::string counts;
  for (std::size_t outcome = 0; outcome < kDatagramOutcomeNames.size(); ++outcome) {
    const std::uint64_t count = figures_.datagrams[outcome].get();
    if (count != 0 || counts.empty())
      counts += fmt::format("{}{} {}", counts.empty() ? "" : ", ", count, kDatagramOutcomeNames[outcome]);
  }
  LOG(INFO) << "UDP-Notif datagrams: " << counts << ". Messages: " << figures_.incomplete_messages.get()
            << " incomplete, " << figures_.missed_messages.get() << " missed.";
}

}  // namespace hello::server::udp_notif
