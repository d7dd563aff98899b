#include "base/lock.h"

#include <errno.h>
#include <pthread.h>

#include "base/bus_guard.h"
#include "common/nanoseconds.h"

THREAD_LOCAL int lock_depth;
_Atomic uint64_t lock_held_ns;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int holder_errno, holder_cancel_state;
static uint64_t held_since_ns;

void lock_acquire(void) {
    if (lock_depth++)
        return;
    int saved_errno = errno;
    bus_guard_cover_thread();
    pthread_mutex_lock(&mutex);
    holder_errno = saved_errno;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &holder_cancel_state);
    held_since_ns = clock_ns(CLOCK_MONOTONIC);
}

void lock_release(void) {
    if (lock_depth == 1) {
        int saved_errno = holder_errno;
        int cancel_state = holder_cancel_state;
        lock_held_ns += clock_ns(CLOCK_MONOTONIC) - held_since_ns;
        pthread_mutex_unlock(&mutex);
        pthread_setcancelstate(cancel_state, NULL);
        errno = saved_errno;
    }
    lock_depth--;
}
