#include "base/standard_streams.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <exception>
#include <new>
#include <utility>

#include "base/files.hpp"
#include "base/output_queue.hpp"
#include "base/signals.hpp"
#include "base/units.hpp"

namespace hello {
namespace {

// Set before there are other threads. If both descriptors lead to one place they share a queue, which keeps
// their order.
std::array<OutputQueue*, 2> standard_queues{};
bool queues_every_write = false;

/// Goes by where the descriptor leads now, since it may be a copy, or have been diverted.
OutputQueue* queue_of(int descriptor) {
  for (OutputQueue* queue : standard_queues) {
    if (queue != nullptr && queue->leads_to(descriptor)) return queue;
  }
  return nullptr;
}

void fill_closed_descriptors(int output_mode) {
  // `open` takes the lowest free number.
  for (const auto& [descriptor, mode] :
       {std::pair{STDIN_FILENO, O_RDONLY}, {STDOUT_FILENO, output_mode}, {STDERR_FILENO, O_WRONLY}}) {
    if (::fcntl(descriptor, F_GETFD) < 0) ::open("/dev/null", mode);
  }
}

bool has_reader(int descriptor) {
  struct stat status{};
  ::fstat(descriptor, &status);
  return S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || ::isatty(descriptor) == 1;
}

template <int kDescriptor>
ssize_t print_text(void*, const char* text, std::size_t size) {
  if (OutputQueue* queue = queue_of(kDescriptor)) {
    queue->offer({text, size});
  } else if (write_now(kDescriptor, {text, size}) != 0 && kDescriptor == STDOUT_FILENO) {
    return 0;  // A failure of standard error is kept quiet, as there is nowhere to report it.
  }
  return static_cast<ssize_t>(size);
}

template <int kDescriptor>
std::FILE* open_stream(int buffering) {
  std::FILE* const stream = ::fopencookie(nullptr, "w", {.write = print_text<kDescriptor>});
  if (stream == nullptr) throw std::bad_alloc();
  std::setvbuf(stream, nullptr, buffering, 0);
  return stream;
}

void replace_standard_error() {
  // The message about an uncaught exception must be written before the process aborts.
  static std::FILE* const kDirect = stderr;
  static const std::terminate_handler kTerminate = std::get_terminate();
  std::set_terminate([] {
    flush_streams();
    stderr = kDirect;
    kTerminate();
  });
  stderr = open_stream<STDERR_FILENO>(_IONBF);
}

}  // namespace

void queue_log() {
  fill_closed_descriptors(O_RDONLY);
  standard_queues[0] = new OutputQueue(STDERR_FILENO, {kMiB, {}});
  replace_standard_error();
}

void queue_all_output() {
  fill_closed_descriptors(O_WRONLY);
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    if (has_reader(descriptor) && queue_of(descriptor) == nullptr)
      standard_queues[descriptor - 1] = new OutputQueue(descriptor, {64 * kMiB, std::chrono::seconds(1)});
  }
  queues_every_write = true;
  stdout = open_stream<STDOUT_FILENO>(::isatty(STDOUT_FILENO) == 1 ? _IOLBF : _IOFBF);
  replace_standard_error();
}

bool add_to_queue(int descriptor, std::string_view bytes) {
  OutputQueue* const queue = queues_every_write ? queue_of(descriptor) : nullptr;
  if (queue != nullptr) queue->add(bytes);
  return queue != nullptr;
}

int await_delivery(int descriptor) {
  OutputQueue* const queue = queues_every_write ? queue_of(descriptor) : nullptr;
  if (queue == nullptr) return 0;
  while (!queue->drain() && stop_signal() == 0) continue;
  return queue->error();
}

bool is_output_behind(int descriptor) {
  OutputQueue* const queue = queue_of(descriptor);
  return queue != nullptr && !queue->is_empty();
}

bool flush_streams() {
  // The thread that holds the stream may be waiting for the caller.
  if (::ftrylockfile(stdout) == 0) {
    std::fflush(stdout);
    ::funlockfile(stdout);
  }
  bool is_written = true;
  for (OutputQueue* queue : standard_queues) is_written &= queue == nullptr || queue->drain();
  return is_written;
}

}  // namespace hello
