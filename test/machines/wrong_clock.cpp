// Preloaded, this puts a process's calendar CLOCK_AHEAD_S ahead. libfaketime breaks Python's sleep.
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>

#define REAL(name) ([] { static auto real = (decltype(&name))dlsym(RTLD_NEXT, #name); return real; }())

static long ahead() {
  static long seconds = atol(getenv("CLOCK_AHEAD_S"));
  return seconds;
}

// A deadline on the monotonic clock is a far smaller number, and stays as it is.
struct Deadline : timespec {
  Deadline(const timespec* until) : timespec(*until) { tv_sec -= tv_sec > 1e9 ? ahead() : 0; }
  operator const timespec*() const { return this; }
};

extern "C" {
int clock_gettime(clockid_t clock, timespec* now) noexcept {
  int status = REAL(clock_gettime)(clock, now);
  now->tv_sec += clock == CLOCK_REALTIME ? ahead() : 0;
  return status;
}
int gettimeofday(timeval* now, void* zone) noexcept {
  int status = REAL(gettimeofday)(now, zone);
  now->tv_sec += ahead();
  return status;
}
int pthread_cond_timedwait(pthread_cond_t* what, pthread_mutex_t* lock, const timespec* until) {
  return REAL(pthread_cond_timedwait)(what, lock, Deadline(until));
}
int pthread_mutex_timedlock(pthread_mutex_t* what, const timespec* until) noexcept {
  return REAL(pthread_mutex_timedlock)(what, Deadline(until));
}
int sem_timedwait(sem_t* what, const timespec* until) {
  return REAL(sem_timedwait)(what, Deadline(until));
}
}
