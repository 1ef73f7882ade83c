#pragma once

namespace hello {

/// Replaces `stderr` with a stream that only queues its text, and writes the queue on a thread of its own. A
/// reader that stops then blocks nobody who logs, be it through glog or from inside a library. Lines that
/// find 1 MiB waiting are dropped, and their number is logged later.
///
/// Make one, in `main`, before any other thread. The replacement lasts until the process ends.
class BackgroundLog {
 public:
  BackgroundLog();
  BackgroundLog(const BackgroundLog&) = delete;
  BackgroundLog& operator=(const BackgroundLog&) = delete;
  /// Waits until the queue has been written, or until the reader has taken no line for a second.
  ~BackgroundLog();
};

}  // namespace hello
