#include "server/server.hpp"

#include <fmt/format.h>
#include <glog/logging.h>

#include "base/flag_values.hpp"
#include "server/password_checker.hpp"
#include "server/test_routes.hpp"

namespace hello::server {
namespace {

std::unique_ptr<PasswordChecker> load_passwords(const std::string& path) {
  if (path.empty()) return nullptr;
  return for_flag("auth_file", [&] { return std::make_unique<PasswordChecker>(path); });
}

std::unique_ptr<sink::Sink> start_sink(const sink::Settings& settings) {
  return for_flag(settings.kafka_properties_file.empty() ? "sink" : "kafka_config",
                  [&] { return sink::open_sink(settings); });
}

}  // namespace

Server::Server(Settings settings)
    : settings_(std::move(settings)),
      counters_(settings_.http.threads),
      passwords_(load_passwords(settings_.auth_file)),
      sink_(start_sink(settings_.collector.sink)),
      http_(settings_.http, [this](const http::LoopResources& resources) { return make_router(resources); }) {
  http_.start();
}

Server::~Server() {
  stop(Duration::zero());
}

std::unique_ptr<Router> Server::make_router(const http::LoopResources& resources) {
  LoopCounters& counters = counters_[resources.index];
  Random seeds(settings_.seed, resources.index);
  const bool needs_certificate = settings_.http.tls && !settings_.http.tls->client_ca_file.empty();
  auto router = std::make_unique<Router>(Guard(needs_certificate, passwords_.get(), resources.loop),
                                         settings_.lag, Random(seeds.next()), counters.requests);
  add_collector_routes(*router, {settings_.collector, settings_.http, resources.memory, sink_.get(),
                                 resources.loop, counters.notifications});
  if (settings_.test_routes) {
    add_test_routes(*router, {settings_.faults, Random(seeds.next()), resources.memory, counters.faults});
  }
  add_monitoring_routes(*router);
  return router;
}

void Server::add_monitoring_routes(Router& router) {
  router.add({.path = "/healthz",
              .methods = {"GET"},
              .is_monitoring = true,
              .is_public = true,
              .serve = [this](http::Exchange& exchange) {
                if (const std::string problem = sink_status().problem; !problem.empty()) {
                  return exchange.refuse(503, "notifications cannot be stored: " + problem);
                }
                exchange.response().content_type = "text/plain";
                exchange.response().body = http::Body("ok\n");
                exchange.respond();
              }});
  router.add({.path = "/metrics",
              .methods = {"GET"},
              .is_monitoring = true,
              .serve = [this](http::Exchange& exchange) {
                http::Response& response = exchange.response();
                response.content_type = "text/plain; version=0.0.4";
                response.storage = render_metrics(counters_, http_.figures(), sink_status());
                response.body = http::Body(response.storage);
                exchange.respond();
              }});
}

sink::Status Server::sink_status() const {
  return sink_ ? sink_->status() : sink::Status{};
}

std::string Server::url() const {
  return fmt::format("{}://{}", settings_.http.tls ? "https" : "http", endpoint().text());
}

void Server::reload() {
  try {
    http_.reload_tls();
  } catch (const std::exception& error) {
    LOG(ERROR) << "Keeping the old certificates: " << error.what();
  }
  try {
    if (passwords_) passwords_->reload();
  } catch (const UsageError& error) {
    LOG(ERROR) << "Keeping the old passwords: " << error.what();
  }
  if (sink_) sink_->reopen();
}

std::uint64_t Server::stop(Duration timeout) {
  const TimePoint deadline = Clock::now() + timeout;
  if (sink_) sink_->expect_close();
  const std::uint64_t cut = http_.shut_down(timeout);
  // Both call into the routers, which go with `http_`.
  if (sink_) sink_->close(deadline);
  if (passwords_) passwords_->stop();
  return cut;
}

void Server::shut_down() {
  if (const std::uint64_t cut = stop(settings_.drain_timeout)) {
    LOG(WARNING) << cut << " connections were still busy at the end of --drain_timeout.";
  }
}

}  // namespace hello::server
