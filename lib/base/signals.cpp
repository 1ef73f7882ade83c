#include "base/signals.hpp"

#include <sys/eventfd.h>
#include <unistd.h>

#include <atomic>
#include <map>
#include <thread>
#include <utility>
// Boost 1.81's Asio needs <utility> first.
#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>

#include "base/clock.hpp"
#include "base/errors.hpp"

namespace hello {
namespace {

/// `timeout` and `mpirun` send one request to stop twice, which must not cost the result.
constexpr Duration kTimeToStop = std::chrono::seconds(3);

std::atomic<int> first_stop_signal = 0;

/// `nohup` sets SIGHUP to be ignored, so that a run outlives its terminal.
std::vector<int> stop_signals() {
  struct sigaction on_hangup{};
  ::sigaction(SIGHUP, nullptr, &on_hangup);
  if (on_hangup.sa_handler == SIG_IGN) return {SIGINT, SIGTERM};
  return {SIGINT, SIGTERM, SIGHUP};
}

}  // namespace

struct Signals::State {
  boost::asio::io_context context;
  boost::asio::signal_set caught{context};
  sigset_t mask{};
  std::map<int, struct sigaction> actions_before;
  std::atomic<bool> is_cancelled = false;
};

Signals::Signals(const std::vector<int>& numbers) try : state_(std::make_unique<State>()) {
  sigemptyset(&state_->mask);
  for (const int number : numbers) sigaddset(&state_->mask, number);
  pthread_sigmask(SIG_BLOCK, &state_->mask, nullptr);
  for (const int number : numbers) {
    ::sigaction(number, nullptr, &state_->actions_before[number]);
    state_->caught.add(number);
  }
} catch (const boost::system::system_error& error) {
  throw StartError("cannot watch for signals: " + error.code().message());
}

Signals::~Signals() {
  const auto actions = std::move(state_->actions_before);
  state_.reset();
  for (const auto& [number, action] : actions) ::sigaction(number, &action, nullptr);
}

int Signals::wait() const {
  state_->context.restart();
  if (state_->is_cancelled) return 0;
  int caught = 0;
  state_->caught.async_wait([&](const boost::system::error_code&, int number) { caught = number; });
  pthread_sigmask(SIG_UNBLOCK, &state_->mask, nullptr);
  state_->context.run();
  pthread_sigmask(SIG_BLOCK, &state_->mask, nullptr);
  return caught;
}

void Signals::cancel() const {
  state_->is_cancelled = true;
  state_->context.stop();
}

void Signals::pass_on(int number) const {
  struct sigaction ours{};
  ::sigaction(number, &state_->actions_before.at(number), &ours);
  pthread_sigmask(SIG_UNBLOCK, &state_->mask, nullptr);
  ::raise(number);
  pthread_sigmask(SIG_BLOCK, &state_->mask, nullptr);
  ::sigaction(number, &ours, nullptr);
}

SignalsBlocked::SignalsBlocked() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &previous_);
}

SignalsBlocked::~SignalsBlocked() {
  pthread_sigmask(SIG_SETMASK, &previous_, nullptr);
}

int catch_stop_signals() {
  static const int kDescriptor = [] {
    const int event = ::eventfd(0, EFD_CLOEXEC);
    if (event < 0) throw StartError("cannot watch for signals: " + errno_text(errno));
    auto signals = std::make_unique<Signals>(stop_signals());
    const SignalsBlocked in_the_new_thread;
    std::thread([event, signals = std::move(signals)] {
      first_stop_signal = signals->wait();
      ::eventfd_write(event, 1);
      const TimePoint patience_ends = Clock::now() + kTimeToStop;
      while (Clock::now() < patience_ends) signals->wait();
      ::_exit(128 + first_stop_signal);
    }).detach();
    return event;
  }();
  return kDescriptor;
}

int stop_signal() {
  return first_stop_signal;
}

}  // namespace hello
