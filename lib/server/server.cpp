#include "server/server.hpp"

#include <fmt/format.h>
#include <glog/logging.h>

#include "cli/flag_values.hpp"
#include "collector/udp_notif/service.hpp"
#include "server/control.hpp"
#include "server/password_checker.hpp"
#include "server/routes.hpp"
#include "services/stubs/stubs.hpp"

namespace hello::server {
namespace {

std::unique_ptr<PasswordChecker> load_passwords(const std::string& path) {
  if (path.empty()) return nullptr;
  return for_flag("auth_file", [&] { return std::make_unique<PasswordChecker>(path); });
}

std::unique_ptr<Stubs> load_stubs(const Settings& settings) {
  if (settings.stubs.empty()) return nullptr;
  return for_flag("stubs", [&] { return std::make_unique<Stubs>(settings); });
}

std::unique_ptr<sink::Sink> start_sink(const sink::Settings& settings) {
  return for_flag(settings.kafka_properties_file.empty() ? "sink" : "kafka_config",
                  [&] { return sink::open_sink(settings); });
}

}  // namespace

Server::Server(Settings settings)
    : settings_(std::move(settings)),
      counters_(settings_.http.threads + (settings_.collector.udp ? 1U : 0U)),
      passwords_(load_passwords(settings_.auth_file)),
      stubs_(load_stubs(settings_)),
      sink_(start_sink(settings_.collector.sink)),
      control_(settings_.controlled == Controlled::kNo ? nullptr : std::make_unique<Control>(settings_)),
      http_(settings_.http, [this](const http::LoopResources& resources) { return make_router(resources); }) {
  if (settings_.http.tls) reloader_.add("certificates", [this] { http_.reload_tls(); });
  if (passwords_) reloader_.add("passwords", [this] { passwords_->reload(); });
  if (stubs_) reloader_.add("stubs", [this] { stubs_->reload(); });
  if (settings_.collector.udp) {
    udp_ = std::make_unique<udp_notif::Service>(*first_context_, counters_.back(), http_.endpoint());
    first_context_.reset();
    udp_->start();
  }
  http_.start();
}

Server::~Server() {
  stop(Duration::zero());
}

std::unique_ptr<Router> Server::make_router(const http::LoopResources& resources) {
  LoopCounters& counters = counters_[resources.index];
  Random seeds(settings_.seed, resources.index);
  auto router =
      std::make_unique<Router>(Guard(settings_.needs_certificate(), passwords_.get(), resources.loop),
                               Random(seeds.next()), counters.requests);
  router->set_lags(settings_.lag, settings_.message_interval);
  const auto faults = std::make_shared<FaultInjector>(settings_.faults, Random(seeds.next()),
                                                      resources.memory, counters.faults);
  if (control_) control_->attach(resources.loop, *router, *faults);
  const RouteContext context{.settings = settings_,
                             .index = resources.index,
                             .loop = resources.loop,
                             .memory = resources.memory,
                             .counters = counters,
                             .faults = faults,
                             .sink = sink_.get(),
                             .refusals = refusals_,
                             .all_counters = counters_,
                             .http = http_,
                             .message_interval = router->message_interval(),
                             .control = control_.get(),
                             .stubs = stubs_.get()};
  add_routes(*router, context);
  if (settings_.collector.udp && !first_context_) first_context_ = std::make_unique<RouteContext>(context);
  return router;
}

std::string Server::url() const {
  return fmt::format("{}://{}", settings_.http.tls ? "https" : "http", endpoint().text());
}

void Server::reload() {
  std::string summary = reloader_.reload_all();
  if (settings_.collector.sink.type == "file") {
    sink_->reopen();
    summary += fmt::format("{}Reopening {}.", summary.empty() ? "" : " ", settings_.collector.sink.target);
  }
  LOG(INFO) << (summary.empty() ? "There is nothing to reload." : summary);
}

std::uint64_t Server::stop(Duration timeout) {
  const TimePoint deadline = Clock::now() + timeout;
  if (sink_) sink_->expect_close();
  if (udp_) udp_->begin_drain(deadline);
  const std::uint64_t cut = http_.shut_down(timeout);
  if (udp_) udp_->await_drain();
  // Their threads call into the routers, so they must stop before `http_` destroys those.
  if (sink_) sink_->close(deadline);
  if (passwords_) passwords_->stop();
  if (udp_) udp_->stop();
  return cut;
}

void Server::shut_down() {
  if (const std::uint64_t cut = stop(settings_.drain_timeout)) {
    LOG(WARNING) << cut << " connections were still busy at the end of --drain_timeout.";
  }
}

}  // namespace hello::server
