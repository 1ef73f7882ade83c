#include "server/control.hpp"

#include "server/router.hpp"
#include "server/settings.hpp"

namespace hello::server {

Control::Control(const Settings& settings)
    : behaviour_({settings.lag, settings.message_interval, settings.faults}),
      requests_(/*hides_authorization=*/!settings.auth_file.empty()) {}

void Control::attach(net::EventLoop& loop, Router& router, FaultInjector& faults) {
  const auto catch_up = [&router, &faults,
                         reader = std::make_shared<SharedValue<Behaviour>::Reader>(behaviour_)] {
    if (!reader->refresh()) return;
    router.set_lags(reader->value().lag, reader->value().message_interval);
    faults.set_rates(reader->value().faults);
  };
  // A request can overtake a posted task, so each request checks for itself. The task is for open streams.
  notify_loops_.emplace_back([&loop, catch_up] { loop.post(catch_up); });
  router.set_observer([this, catch_up](http::Exchange& exchange) {
    catch_up();
    requests_.add(exchange.request(), exchange.peer().address);
  });
}

void Control::change(const std::function<void(Behaviour&)>& edit) {
  behaviour_.change(edit);
  for (const auto& notify : notify_loops_) notify();
}

}  // namespace hello::server
