#pragma once

#include <string_view>

// A program's standard output and error, made safe: a reader that stops holds up nobody who writes, be it
// through `write_all`, stdio, glog or a library. `main` calls one of the first two functions before anything
// else, and `flush_streams` last. Both fill closed standard descriptors, so that no socket or file takes
// their place.

namespace hello {

/// For a server. What is printed to `stderr` is queued, and dropped if 1 MiB is waiting. Standard output
/// carries records, so writes to it still wait and fail.
void queue_log();

/// For a command. All that goes to a standard descriptor which is a terminal, pipe or socket is queued. What
/// is printed through stdio is dropped if 64 MiB are waiting and the reader has stopped.
void queue_all_output();

/// For `write_all`. Returns false if `descriptor` has no queue.
bool add_to_queue(int descriptor, std::string_view bytes);

/// Waits for what is queued for `descriptor`, until a signal asks to stop. Returns 0 or the errno of writing
/// it.
int await_delivery(int descriptor);

/// Whether text is still waiting to be written to `descriptor`.
bool is_output_behind(int descriptor);

/// Waits until all is written. Returns false if a reader has taken nothing for a second.
bool flush_streams();

}  // namespace hello
