#include "server/server.hpp"

#include <utility>

#include <fmt/format.h>
#include <glog/logging.h>

#include "cli/flag_values.hpp"
#include "server/control.hpp"
#include "server/password_checker.hpp"
#include "server/routes.hpp"

namespace hello::server {
namespace {

std::unique_ptr<PasswordChecker> load_passwords(const std::string& path) {
  if (path.empty()) return nullptr;
  return for_flag("auth_file", [&] { return std::make_unique<PasswordChecker>(path); });
}

}  // namespace

Server::Server(Settings settings, Services services)
    : settings_(std::move(settings)),
      counters_(settings_.http.threads),
      passwords_(load_passwords(settings_.auth_file)),
      services_(std::move(services)),
      control_(settings_.controlled == Controlled::kNo ? nullptr : std::make_unique<Control>(settings_)),
      http_(settings_.http, [this](const http::LoopResources& resources) { return make_router(resources); }) {
  if (settings_.http.tls) reloader_.add("certificates", [this] { http_.reload_tls(); });
  if (passwords_) reloader_.add("passwords", [this] { passwords_->reload(); });
  try {
    for (const auto& service : services_) service->start(endpoint(), reloader_);
    http_.start();
  } catch (...) {
    stop(Duration::zero());
    throw;
  }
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
                             .all_counters = counters_,
                             .http = http_,
                             .services = services_,
                             .message_interval = router->message_interval(),
                             .control = control_.get()};
  for (const auto& service : services_) service->add_routes(*router, context);
  return router;
}

std::string Server::url() const {
  return fmt::format("{}://{}", settings_.http.tls ? "https" : "http", endpoint().text());
}

void Server::reload() {
  const std::string summary = reloader_.reload_all();
  LOG(INFO) << (summary.empty() ? "There is nothing to reload." : summary);
}

std::uint64_t Server::stop(Duration timeout) {
  if (std::exchange(is_stopped_, true)) return 0;
  const TimePoint deadline = Clock::now() + timeout;
  for (const auto& service : services_) service->begin_stop(deadline);
  const std::uint64_t cut = http_.shut_down(timeout);
  // Their threads call into the routers, so they must stop before `http_` destroys those.
  for (const auto& service : services_) service->stop(deadline);
  if (passwords_) passwords_->stop();
  return cut;
}

void Server::shut_down() {
  if (const std::uint64_t cut = stop(settings_.drain_timeout)) {
    LOG(WARNING) << cut << " connections were still busy at the end of --drain_timeout.";
  }
}

}  // namespace hello::server
