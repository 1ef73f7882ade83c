#include "collector/collector.hpp"

#include <fmt/format.h>

#include <deque>
#include <functional>

#include "base/metrics_page.hpp"
#include "cli/flag_values.hpp"
#include "collector/https_routes.hpp"
#include "collector/udp_notif/service.hpp"
#include "server/reloader.hpp"
#include "server/routes.hpp"

namespace hello::server {
namespace {

class Collector final : public Service {
 public:
  Collector(CollectorSettings settings, http::ServerSettings limits)
      : settings_(std::move(settings)),
        limits_(std::move(limits)),
        sink_(for_flag(settings_.sink.kafka_properties_file.empty() ? "sink" : "kafka_config",
                       [&] { return sink::open_sink(settings_.sink); })) {}

  void add_routes(Router& router, const RouteContext& context) override {
    budget_ = &context.memory.budget();
    add_https_notif_routes(router, context_for(context.loop, context.memory));
  }

  void start(const net::Endpoint& endpoint, Reloader& reloader) override {
    if (settings_.sink.type == "file") reloader.add("record file", [this] { sink_->reopen(); });
    if (!settings_.udp) return;
    udp_ = std::make_unique<udp_notif::Service>(endpoint, settings_.udp->port, *budget_,
                                                std::bind_front(&Collector::context_for, this));
    udp_->start();
  }

  std::string problem() const override {
    const std::string cause = sink_status().problem;
    return cause.empty() ? cause : "notifications cannot be stored: " + cause;
  }

  void add_metrics(MetricsPage& page) const override {
    page.metric("hello_notifications_total", "Notifications received, by what became of them.");
    for (std::size_t row = 0; row <= notif::kEncodings.size(); ++row) {
      const bool is_known = row < notif::kEncodings.size();
      for (std::size_t outcome = 0; outcome < kOutcomeNames.size(); ++outcome) {
        if (!is_known && static_cast<Outcome>(outcome) != Outcome::kUnsupported) continue;
        std::uint64_t total = 0;
        for (const OfOneLoop& loop : counters_) total += loop.counters[row][outcome].get();
        page.sample(total, fmt::format(R"(encoding="{}",outcome="{}")",
                                       is_known ? notif::name_of(notif::kEncodings[row]) : "other",
                                       kOutcomeNames[outcome]));
      }
    }
    const sink::Status status = sink_status();
    page.metric("hello_sink_up", "1 unless the sink is failing.").sample(status.problem.empty() ? 1 : 0);
    page.metric("hello_sink_queued_records", "Notifications that wait to be stored.")
        .sample(status.queued_records);
    if (udp_) udp_->add_metrics(page);
  }

  void begin_stop(TimePoint deadline) override {
    if (sink_) sink_->expect_close();
    if (udp_) udp_->begin_drain(deadline);
  }

  void stop(TimePoint deadline) override {
    if (udp_) udp_->await_drain();
    if (sink_) sink_->close(deadline);
    udp_.reset();
  }

 private:
  /// Aligned so that loops share no cache line.
  struct alignas(64) OfOneLoop {
    NotificationCounters counters;
  };

  CollectorContext context_for(net::EventLoop& loop, http::MemoryBudget::Share& memory) {
    return {settings_, limits_, loop, memory, counters_.emplace_back().counters, sink_.get(), refusals_};
  }

  sink::Status sink_status() const { return sink_ ? sink_->status() : sink::Status{}; }

  const CollectorSettings settings_;
  const http::ServerSettings limits_;
  std::unique_ptr<sink::Sink> sink_;  ///< Null to discard.
  RefusalLog refusals_;
  std::deque<OfOneLoop> counters_;
  http::MemoryBudget* budget_ = nullptr;
  std::unique_ptr<udp_notif::Service> udp_;
};

}  // namespace

std::unique_ptr<Service> make_collector(const CollectorSettings& settings, const http::ServerSettings& http) {
  return std::make_unique<Collector>(settings, http);
}

}  // namespace hello::server
