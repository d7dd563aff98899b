/* What /proc says about a process of this host. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct process_status {
    pid_t parent, session;
    bool has_terminal, is_alive, is_stopped;
    unsigned long long start_time;
    int threads,
        exit_code; /* These two are known of a zombie too, whose other threads may run on. */
};

/* All zeroes for a process that is gone, and otherwise for a zombie. */
struct process_status process_status_of(pid_t pid);
