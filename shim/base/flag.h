/* One thread waits for another. Unlike a condition variable, this is safe in a signal handler. */
#pragma once

#include <errno.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static inline void flag_raise(atomic_int *flag) {
    *flag = 1;
    syscall(SYS_futex, flag, FUTEX_WAKE_PRIVATE, 1);
}

/* Returns whether it is raised. */
static inline bool flag_await(atomic_int *flag, uint64_t most_ns) {
    struct timespec limit = {(time_t)(most_ns / 1000000000), (long)(most_ns % 1000000000)};
    while (syscall(SYS_futex, flag, FUTEX_WAIT_PRIVATE, 0, &limit) < 0 && errno == EINTR)
        continue;
    return *flag;
}
