#include "services/stubs/stubs.hpp"

#include <fmt/format.h>
#include <glog/logging.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "server/routes.hpp"
#include "services/stubs/mapping.hpp"
#include "services/stubs/stub_set.hpp"

namespace hello::server {
namespace stubs {
namespace {

/// Answers from the stubs on one event loop.
class Responder {
 public:
  explicit Responder(const RouteContext& context)
      : latest_(context.stubs->current()),
        loop_(context.loop),
        memory_(context.memory),
        faults_(context.faults),
        random_(~context.settings.seed, context.index) {}

  bool try_serve(http::Exchange& exchange) {
    // Each response keeps the stubs alive through a shared_ptr. Wrapping it in another gives this loop a
    // reference count of its own, so that the loops do not contend for one.
    if (latest_.refresh()) stubs_ = std::make_shared<const std::shared_ptr<const StubSet>>(latest_.value());
    const Reply* reply = nullptr;
    try {
      Candidate candidate(exchange.request(), scratch_, memory_);
      reply = (*stubs_)->match(candidate);
    } catch (const Refusal& refusal) {
      exchange.refuse(refusal.status, refusal.cause);
      return true;
    } catch (const UsageError& error) {
      exchange.refuse(400, error.what());
      return true;
    }
    if (reply != nullptr) {
      send(*reply, exchange);
      return true;
    }
    // Otherwise a wrong call to a service at /, as with SOAP or JSON-RPC, would get the echo's 200.
    const http::Request& request = exchange.request();
    if (!(*stubs_)->names_path(request.path)) return false;
    exchange.refuse(
        404, fmt::format("there is nothing at {}; {}", printable(request.path), explain_miss(request)));
    return true;
  }

  /// For a request that `try_serve` has found no stub for.
  std::string explain_miss(const http::Request& request) {
    try {
      Candidate candidate(request, scratch_, memory_);
      return (*stubs_)->explain_miss(candidate);
    } catch (const Refusal& refusal) {
      return std::string(refusal.cause);
    } catch (const UsageError& error) {
      return error.what();
    }
  }

 private:
  void send(const Reply& reply, http::Exchange& exchange) {
    http::Response& response = exchange.response();
    response.owner = stubs_;
    response.status = reply.status;
    response.content_type = reply.content_type;
    for (std::size_t i = 0; i < reply.headers.size(); ++i)
      response.headers.add(reply.headers[i].name, reply.headers[i].value);
    response.body = http::Body(*reply.body);
    response.delivery = reply.delivery;
    if (reply.draw_delay) response.delay = reply.draw_delay(random_);
    if (reply.delivery != http::Response::Delivery::kNormal) return exchange.respond();
    reply.dribble ? respond_slowly(exchange, *reply.dribble, loop_, *faults_) : faults_->respond(exchange);
  }

  Stubs::Current::Reader latest_;
  std::shared_ptr<const std::shared_ptr<const StubSet>> stubs_;
  net::EventLoop& loop_;
  http::MemoryBudget::Share& memory_;
  std::shared_ptr<FaultInjector> faults_;
  Random random_;
  Candidate::Scratch scratch_;
};

void warn_if_hidden(const Stub& stub, const Settings& settings) {
  const std::string_view path = stub.request.url.path();
  const std::string& prefix = settings.collector.path_prefix;
  const bool is_controls =
      settings.controlled == Controlled::kOverHttp && (path == "/control" || path == "/control/requests");
  LOG_IF(WARNING, is_controls || path == "/healthz" || path == "/metrics" ||
                      path == prefix + "/capabilities" || path == prefix + "/relay-notification")
      << "The stub " << stub.label << " will never answer, since the server itself serves " << path << ".";
}

}  // namespace
}  // namespace stubs

Stubs::Stubs(const Settings& settings) : settings_(settings) {
  reload();
}

void Stubs::reload() {
  std::vector<stubs::Stub> loaded = stubs::load_mappings(settings_.stubs);
  for (const stubs::Stub& stub : loaded) stubs::warn_if_hidden(stub, settings_);
  LOG(INFO) << "Stubs loaded: " << loaded.size() << ".";
  const auto set = std::make_shared<const stubs::StubSet>(std::move(loaded));
  current_.change([&](auto& value) { value = set; });
}

void add_stubs(Router& router, const RouteContext& context) {
  if (context.stubs == nullptr) return;
  const auto responder = std::make_shared<stubs::Responder>(context);
  router.add_overlay(
      {.try_serve = [responder](http::Exchange& exchange) { return responder->try_serve(exchange); },
       .explain_miss =
           [responder](const http::Request& request) { return responder->explain_miss(request); }});
}

}  // namespace hello::server
