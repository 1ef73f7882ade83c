// librdkafka uses C11 threads, which ThreadSanitizer does not see, and crashes in. These take their place
// and call the POSIX functions, whose types glibc lays out in the same way.

#include <pthread.h>

#include <cerrno>
#include <cstdint>
#include <memory>

namespace {

// As in <threads.h>, whose declarations would clash with those below.
enum Status { kSuccess = 0, kBusy = 1, kError = 2, kTimedOut = 4 };
constexpr int kRecursive = 1;

int status_of(int error) {
  return error == 0 ? kSuccess : error == EBUSY ? kBusy : error == ETIMEDOUT ? kTimedOut : kError;
}

struct Start {
  int (*function)(void*);
  void* argument;
};

void* run_thread(void* start) {
  const Start job = *std::unique_ptr<Start>(static_cast<Start*>(start));
  // NOLINTNEXTLINE(performance-no-int-to-ptr): POSIX has no other way to return a number.
  return reinterpret_cast<void*>(static_cast<std::intptr_t>(job.function(job.argument)));
}

}  // namespace

extern "C" {

int thrd_create(pthread_t* thread, int (*function)(void*), void* argument) {
  return status_of(pthread_create(thread, nullptr, run_thread, new Start{function, argument}));
}

int thrd_join(pthread_t thread, int* result) {
  void* returned = nullptr;
  const int error = pthread_join(thread, &returned);
  if (result != nullptr) *result = static_cast<int>(reinterpret_cast<std::intptr_t>(returned));
  return status_of(error);
}

int mtx_init(pthread_mutex_t* mutex, int type) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  if ((type & kRecursive) != 0) pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
  return status_of(pthread_mutex_init(mutex, &attributes));
}

// clang-format off
int thrd_detach(pthread_t thread) { return status_of(pthread_detach(thread)); }
int mtx_lock(pthread_mutex_t* mutex) { return status_of(pthread_mutex_lock(mutex)); }
int mtx_unlock(pthread_mutex_t* mutex) { return status_of(pthread_mutex_unlock(mutex)); }
void mtx_destroy(pthread_mutex_t* mutex) { pthread_mutex_destroy(mutex); }
int cnd_init(pthread_cond_t* condition) { return status_of(pthread_cond_init(condition, nullptr)); }
int cnd_signal(pthread_cond_t* condition) { return status_of(pthread_cond_signal(condition)); }
int cnd_broadcast(pthread_cond_t* condition) { return status_of(pthread_cond_broadcast(condition)); }
void cnd_destroy(pthread_cond_t* condition) { pthread_cond_destroy(condition); }
// clang-format on

int cnd_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return status_of(pthread_cond_wait(condition, mutex));
}

int cnd_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* deadline) {
  return status_of(pthread_cond_timedwait(condition, mutex, deadline));
}

}  // extern "C"
