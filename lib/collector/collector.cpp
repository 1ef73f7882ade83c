#include "collector/collector.hpp"

#include <fmt/format.h>
#include <glog/logging.h>

#include <deque>
#include <functional>
#include <optional>

#include "base/metrics_page.hpp"
#include "cli/flag_values.hpp"
#include "collector/draft.hpp"
#include "collector/https_routes.hpp"
#include "collector/sink/kafka_target.hpp"
#include "collector/sink/spool.hpp"
#include "collector/udp_notif/service.hpp"
#include "server/reloader.hpp"
#include "server/routes.hpp"

namespace hello::server {
namespace {

/// Small folders load within this, so that their faults can stop the start. Larger ones go on loading.
constexpr Duration kWaitForModules = std::chrono::seconds(2);

std::unique_ptr<sink::Sink> start_sink(const sink::Settings& settings) {
  return for_flag(settings.kafka_properties_file.empty() ? "sink" : "kafka_config",
                  [&] { return sink::open_sink(settings); });
}

std::unique_ptr<sink::Spool> start_spool(const CollectorSettings& settings) {
  if (!settings.spool) return nullptr;
  sink::Settings target = settings.sink;
  target.drains_spool = true;
  return for_flag("spool", [&] {
    return sink::open_spool(*settings.spool, sink::parse_kafka_target(target.target).topic,
                            sink::open_sink(target));
  });
}

class Collector final : public Service {
 public:
  Collector(CollectorSettings settings, http::ServerSettings limits)
      : settings_(std::move(settings)),
        limits_(std::move(limits)),
        sink_(start_sink(settings_.sink)),
        spool_(start_spool(settings_)),
        yang_(settings_.yang_folders.empty() ? nullptr
                                             : std::make_unique<YangFolders>(settings_.yang_folders)) {}

  void add_routes(Router& router, const RouteContext& context) override {
    budget_ = &context.memory.budget();
    add_https_notif_routes(router, context_for(sink_.get(), context.loop, context.memory));
  }

  void start(const net::Endpoint& endpoint, Reloader& reloader) override {
    if (settings_.sink.type == "file") reloader.add_in_background("record file", [this] { sink_->reopen(); });
    if (settings_.udp) {
      udp_ = std::make_unique<udp_notif::Service>(
          endpoint, settings_.udp->port, *budget_,
          std::bind_front(&Collector::context_for, this, spool_ ? spool_.get() : sink_.get()));
      if (spool_)
        spool_->finish_drafts_with(
            make_draft_finisher(context_for(spool_.get(), udp_->loop(), draft_memory_.emplace(*budget_))));
      udp_->start();
    }
    if (!yang_) return;
    reloader.add_in_background("YANG modules", [this] { yang_->reload(); });
    for_flag("yang_dir", [&] { yang_->await_failure(kWaitForModules); });
    LOG_IF(INFO, yang_->is_loading()) << "The YANG modules are still loading. Notifications wait for them.";
  }

  std::string problem() const override {
    const std::string cause = sink_status().problem;
    if (!cause.empty()) return "notifications cannot be stored: " + cause;
    return yang_ && !yang_->problem().empty() ? "a folder of YANG modules could not be loaded; see the log"
                                              : "";
  }

  void add_metrics(MetricsPage& page) const override {
    page.metric("hello_notifications_total", "Notifications received, by what became of them.");
    for (std::size_t row = 0; row <= notif::kEncodings.size(); ++row) {
      const bool is_known = row < notif::kEncodings.size();
      for (std::size_t outcome = 0; outcome < kOutcomeNames.size(); ++outcome) {
        std::uint64_t total = 0;
        for (const OfOneLoop& loop : counters_) total += loop.counters[row][outcome].get();
        if (!is_known && total == 0 && static_cast<Outcome>(outcome) != Outcome::kUnsupported) continue;
        page.sample(total, fmt::format(R"(encoding="{}",outcome="{}")",
                                       is_known ? notif::name_of(notif::kEncodings[row]) : "other",
                                       kOutcomeNames[outcome]));
      }
    }
    const sink::Status status = sink_status();
    page.metric("hello_sink_up", "1 unless the sink is failing.").sample(status.problem.empty() ? 1 : 0);
    page.metric("hello_sink_queued_records", "Notifications that wait to be stored.")
        .sample(status.queued_records);
    if (spool_) spool_->add_metrics(page);
    if (udp_) udp_->add_metrics(page);
    devices_.add_metrics(page, Clock::now(), std::chrono::system_clock::now());
  }

  void begin_stop(TimePoint deadline) override {
    if (yang_) yang_->stop();
    if (sink_) sink_->expect_close();
    if (udp_) udp_->begin_drain(deadline);
  }

  void stop(TimePoint deadline) override {
    if (udp_) udp_->await_drain();
    if (sink_) sink_->close(deadline);
    if (spool_) spool_->close(deadline);
    udp_.reset();
    spool_.reset();
  }

 private:
  /// Aligned so that loops share no cache line.
  struct alignas(64) OfOneLoop {
    NotificationCounters counters;
  };

  CollectorContext context_for(sink::Sink* sink, net::EventLoop& loop, http::MemoryBudget::Share& memory) {
    return {settings_, limits_,   loop,     memory,      counters_.emplace_back().counters,
            sink,      refusals_, devices_, yang_.get(), sink != nullptr && sink == spool_.get()};
  }

  sink::Status sink_status() const {
    sink::Status status = sink_ ? sink_->status() : sink::Status{};
    if (!spool_) return status;
    const sink::Status spool = spool_->status();
    if (status.problem.empty()) status.problem = spool_->delivery_problem();
    const char* separator = spool.problem.empty() || status.problem.empty() ? "" : ", and ";
    return {spool.problem + separator + status.problem, spool.queued_records + status.queued_records};
  }

  const CollectorSettings settings_;
  const http::ServerSettings limits_;
  std::unique_ptr<sink::Sink> sink_;  ///< Null to discard.
  std::unique_ptr<sink::Spool> spool_;
  std::unique_ptr<YangFolders> yang_;
  RefusalLog refusals_;
  Devices devices_;
  std::deque<OfOneLoop> counters_;
  http::MemoryBudget* budget_ = nullptr;
  std::optional<http::MemoryBudget::Share> draft_memory_;
  std::unique_ptr<udp_notif::Service> udp_;
};

}  // namespace

std::unique_ptr<Service> make_collector(const CollectorSettings& settings, const http::ServerSettings& http) {
  return std::make_unique<Collector>(settings, http);
}

}  // namespace hello::server
