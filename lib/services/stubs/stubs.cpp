#include "services/stubs/stubs.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <glog/logging.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "server/reloader.hpp"
#include "server/routes.hpp"
#include "server/shared_value.hpp"
#include "services/stubs/mapping.hpp"
#include "services/stubs/stub_set.hpp"

namespace hello::server {
namespace stubs {
namespace {

using Current = SharedValue<std::shared_ptr<const StubSet>>;

/// Answers from the stubs on one event loop.
class Responder {
 public:
  Responder(const RouteContext& context, const Current& current, const std::vector<std::string>& own_paths)
      : latest_(current),
        own_paths_(own_paths),
        loop_(context.loop),
        memory_(context.memory),
        faults_(context.faults),
        random_(~context.settings.seed, context.index) {}

  bool try_serve(http::Exchange& exchange) {
    // Each response keeps the stubs alive through a shared_ptr. Wrapping it in another gives this loop a
    // reference count of its own, so that the loops do not contend for one.
    if (latest_.refresh()) stubs_ = std::make_shared<const std::shared_ptr<const StubSet>>(latest_.value());
    const http::Request& request = exchange.request();
    if (std::ranges::count(own_paths_, request.path) != 0 && !(*stubs_)->names_path(request.path))
      return false;
    const Reply* reply = nullptr;
    try {
      Candidate candidate(request, scratch_, memory_);
      reply = (*stubs_)->match(candidate);
    } catch (const HttpError& refusal) {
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
    } catch (const HttpError& refusal) {
      return refusal.cause;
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
    for (const auto [name, value] : reply.headers) response.headers.add(name, value);
    response.body = http::Body(*reply.body);
    response.delivery = reply.delivery;
    if (reply.draw_delay) response.delay = reply.draw_delay(random_);
    if (reply.delivery != http::Response::Delivery::kNormal) return exchange.respond();
    reply.dribble ? respond_slowly(exchange, *reply.dribble, loop_, *faults_) : faults_->respond(exchange);
  }

  Current::Reader latest_;
  const std::vector<std::string>& own_paths_;
  std::shared_ptr<const std::shared_ptr<const StubSet>> stubs_;
  net::EventLoop& loop_;
  http::MemoryBudget::Share& memory_;
  std::shared_ptr<FaultInjector> faults_;
  Random random_;
  Candidate::Scratch scratch_;
};

class StubService final : public Service {
 public:
  StubService(const Settings& settings, std::string path, std::vector<std::string> own_paths)
      : path_(std::move(path)),
        own_paths_(std::move(own_paths)),
        serves_control_(settings.controlled == Controlled::kOverHttp) {
    load();
  }

  void add_routes(Router& router, const RouteContext& context) override {
    const auto responder = std::make_shared<Responder>(context, current_, own_paths_);
    router.add_overlay(
        {.try_serve = [responder](http::Exchange& exchange) { return responder->try_serve(exchange); },
         .explain_miss =
             [responder](const http::Request& request) { return responder->explain_miss(request); }});
  }

  void start(const net::Endpoint& /*endpoint*/, Reloader& reloader) override {
    reloader.add("stubs", [this] { load(); });
  }

 private:
  void load() {
    std::vector<Stub> loaded = load_mappings(path_);
    for (const Stub& stub : loaded) {
      LOG_IF(WARNING, !stub.obstacle.empty()) << "A stub will answer 501: " << stub.obstacle;
      const std::string_view path = stub.request.url.path();
      if (serves_control_ && (path == "/control" || path == "/control/requests"))
        throw UsageError(
            fmt::format("the stub {} could never answer, since --control serves {}", stub.label, path));
    }
    LOG(INFO) << "Stubs loaded: " << loaded.size() << ".";
    const auto set = std::make_shared<const StubSet>(std::move(loaded));
    current_.change([&](auto& value) { value = set; });
  }

  const std::string path_;
  const std::vector<std::string> own_paths_;
  const bool serves_control_;
  Current current_;
};

}  // namespace
}  // namespace stubs

std::unique_ptr<Service> make_stubs(const Settings& settings, std::string path,
                                    std::vector<std::string> own_paths) {
  return std::make_unique<stubs::StubService>(settings, std::move(path), std::move(own_paths));
}

}  // namespace hello::server
