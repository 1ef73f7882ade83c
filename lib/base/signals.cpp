#include "base/signals.hpp"

#include <sys/signalfd.h>

#include "base/errors.hpp"

namespace hello {

Signals::Signals(std::initializer_list<int> numbers) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : numbers) sigaddset(&set, number);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  fd_ = Descriptor(signalfd(-1, &set, SFD_CLOEXEC));
  if (!fd_) throw StartError("cannot watch for signals: " + errno_text(errno));
}

int Signals::wait() const {
  signalfd_siginfo info{};
  while (::read(fd_.get(), &info, sizeof info) < 0 && errno == EINTR) continue;
  return static_cast<int>(info.ssi_signo);
}

SignalsBlocked::SignalsBlocked() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &previous_);
}

SignalsBlocked::~SignalsBlocked() {
  pthread_sigmask(SIG_SETMASK, &previous_, nullptr);
}

}  // namespace hello
