#pragma once

#include <functional>
#include <future>

#include "base/metrics_page.hpp"
#include "collector/udp_notif/receiver.hpp"
#include "collector/udp_notif/socket.hpp"
#include "net/system_loop.hpp"

namespace hello::server::udp_notif {

/// The UDP-Notif port, with a thread and an event loop of its own, so that neither a flood of datagrams nor
/// one of requests holds up the other.
///
/// To end it, call `begin_drain` and `await_drain`, close the sink, and destroy it.
class Service final : private net::Watcher {
 public:
  using MakeContext = std::function<CollectorContext(net::EventLoop&, http::MemoryBudget::Share&)>;

  /// Binds `port` on the address of `host`, or throws a StartError.
  Service(const net::Endpoint& host, std::uint16_t port, http::MemoryBudget& budget,
          const MakeContext& make_context);
  /// Counts what is left as lost, and logs the totals.
  ~Service();

  const net::Endpoint& endpoint() const { return socket_.endpoint(); }

  net::EventLoop& loop() { return loop_; }

  void start();

  /// Takes no more datagrams, and works on those that the kernel holds until `deadline`.
  void begin_drain(TimePoint deadline);
  /// Waits until all of those are stored or counted, or the deadline has passed.
  void await_drain();

  /// From any thread.
  void add_metrics(MetricsPage& page) const;

 private:
  void on_ready(net::Readiness readiness) override;
  /// Returns whether more may be waiting.
  bool read_batch();
  void tick();
  void drain();
  void count_drops();
  void log_totals() const;

  net::SystemLoop loop_;
  http::MemoryBudget::Share memory_;
  Socket socket_;
  Figures figures_;
  Receiver receiver_;
  net::Timer read_more_{loop_, [this] { on_ready({}); }};
  net::Timer tick_{loop_, [this] { tick(); }};
  net::Timer drain_{loop_, [this] { drain(); }};
  TimePoint deadline_ = kNever;
  std::promise<void> drained_;
  bool is_running_ = false;
};

}  // namespace hello::server::udp_notif
