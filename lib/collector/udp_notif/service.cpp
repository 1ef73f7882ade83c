#include "collector/udp_notif/service.hpp"

#include <fmt/format.h>
#include <glog/logging.h>

#include <string>

#include "base/errors.hpp"
#include "base/signals.hpp"

namespace hello::server::udp_notif {
namespace {

constexpr Duration kTickPeriod = std::chrono::milliseconds(100);
constexpr Duration kDrainPeriod = std::chrono::milliseconds(2);
constexpr int kBatchesPerTurn = 4;

}  // namespace

Service::Service(const net::Endpoint& host, std::uint16_t port, http::MemoryBudget& budget,
                 const MakeContext& make_context)
    : memory_(budget), socket_(host, port), receiver_(make_context(loop_, memory_), figures_) {
  if (const int error = loop_.poller().watch(socket_.descriptor(), *this, false))
    throw StartError("cannot watch the UDP-Notif port: " + errno_text(error));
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

Service::~Service() {
  if (!is_running_) return;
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

void Service::add_metrics(MetricsPage& page) const {
  page.metric("hello_udp_port", "The port that takes UDP-Notif.").sample(endpoint().port());
  page.metric("hello_udp_datagrams_total", "Datagrams sent to that port, by what became of them.");
  for (std::size_t outcome = 0; outcome < kDatagramOutcomeNames.size(); ++outcome)
    page.sample(figures_.datagrams[outcome].get(),
                MetricsPage::label("outcome", kDatagramOutcomeNames[outcome]));
  page.metric("hello_notifications_incomplete_total", "UDP-Notif messages given up for want of segments.")
      .sample(figures_.incomplete_messages.get());
  page.metric("hello_notifications_missed_total", "UDP-Notif messages that were numbered but never read.")
      .sample(figures_.missed_messages.get());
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
