#pragma once

#include <sys/resource.h>
#include <unistd.h>

namespace hello::server {

/// Adds `niceness` to that of the calling thread alone, so that the event loops get more of a busy core.
inline void lower_thread_priority(int niceness) {
  const auto thread = static_cast<id_t>(::gettid());
  ::setpriority(PRIO_PROCESS, thread, ::getpriority(PRIO_PROCESS, thread) + niceness);
}

}  // namespace hello::server
