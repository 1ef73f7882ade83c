#include "collector/sink/settling.hpp"

#include <glog/logging.h>

#include <algorithm>
#include <utility>

namespace hello::sink {

void notify_listeners(std::span<Ticket*> tickets) {
  while (!tickets.empty()) {
    Listener* listener = tickets.front()->listener;
    const auto others =
        std::ranges::partition(tickets, [&](const Ticket* ticket) { return ticket->listener == listener; });
    listener->on_settled(tickets.first(tickets.size() - others.size()));
    tickets = tickets.last(others.size());
  }
}

void ProblemLog::update(std::string_view problem) {
  if (problem.empty()) {
    if (std::exchange(failure_logged_, false)) LOG(INFO) << "Notifications can be stored again";
  } else if (!failure_logged_ && Clock::now() >= quiet_until_) {
    LOG(ERROR) << "Notifications cannot be stored until this passes: " << problem;
    failure_logged_ = true;
    quiet_until_ = Clock::now() + std::chrono::seconds(10);
  }
}

}  // namespace hello::sink
