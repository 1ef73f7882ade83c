#include "simulation/simulation.hpp"

#include <stdexcept>

namespace hello::net {

class Simulation::Loop final : public EventLoop {
 public:
  explicit Loop(Simulation& simulation) : simulation_(simulation) { simulation.loops_.push_back(this); }
  ~Loop() override { std::erase(simulation_.loops_, this); }

  TimePoint now() const override { return simulation_.now(); }
  double cpu_seconds() const override { return 0; }

  void run() override {
    while (!std::exchange(stopped_, false)) step_or_throw();
  }

  void run_ready() override { simulation_.run_for({}); }

  void run_in_background(ExceptionHandler on_exception) override {
    in_background_ = true;
    on_exception_ = std::move(on_exception);
  }

  void join() override {
    while (in_background_ && !stopped_) step_or_throw();
  }

  void post(std::function<void()> task) override {
    mailbox_.push_back(std::move(task));
    if (!mail_.pending()) mail_.start_soon();
  }

  void stop() override {
    post([this] { stopped_ = true; });
  }

  Connecting connect(const Endpoint& peer, const Endpoint*) override {
    return {connect_memory_socket(
        simulation_, *this, [&simulation = simulation_, port = peer.port()](IncomingConnection incoming) {
          simulation.offer(port, std::move(incoming));
        })};
  }

  TimePoint next_event() const {
    return in_background_ && stopped_ ? kNever : std::max(next_expiry(), frozen_until);
  }

  void handle_events() {
    try {
      expire_timers(now());
    } catch (const std::exception& error) {
      if (!on_exception_) throw;
      stopped_ = true;
      on_exception_(error);
    }
  }

  TimePoint frozen_until;

 private:
  void step_or_throw() {
    if (!simulation_.step(kNever))
      throw std::logic_error("the simulation waits for an event that cannot come");
  }

  Simulation& simulation_;
  bool stopped_ = false;
  bool in_background_ = false;
  ExceptionHandler on_exception_;
  std::vector<std::function<void()>> mailbox_;
  Timer mail_{*this, [this] {
                for (const auto& task : std::exchange(mailbox_, {})) task();
              }};
};

std::unique_ptr<EventLoop> Simulation::make_loop() {
  return std::make_unique<Loop>(*this);
}

bool Simulation::step(TimePoint limit) {
  TimePoint time = actions_.empty() ? kNever : std::max(now_, actions_.begin()->first);
  Loop* first = nullptr;
  for (Loop* loop : loops_) {
    if (const TimePoint next = std::max(now_, loop->next_event()); next < time) {
      time = next;
      first = loop;
    }
  }
  if (time == kNever || time > limit) return false;
  now_ = time;
  if (first != nullptr) {
    first->handle_events();
  } else {
    actions_.extract(actions_.begin()).mapped()();
  }
  return true;
}

void Simulation::run_for(Duration duration) {
  const TimePoint end = now_ + duration;
  while (step(end)) continue;
  now_ = end;
}

void Simulation::freeze(EventLoop& loop, Duration duration) {
  dynamic_cast<Loop&>(loop).frozen_until = now_ + duration;
}

void Simulation::offer(std::uint16_t port, IncomingConnection connection) {
  if (const auto found = acceptors_.find(port); found != acceptors_.end()) {
    Acceptor(found->second)(std::move(connection));  // A copy, since it may stop listening.
  } else {
    connection.refuse();
  }
}

}  // namespace hello::net
