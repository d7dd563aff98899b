/* Learns of running processes from /proc, which neither stops nor signals them. */
#pragma once

#include <sys/types.h>

#include "profile/model.h"

/* What a process has mapped. */
struct mappings {
    int error;     /* why that cannot be read; or 0 */
    bool is_empty; /* as while it ends */
    bool has_shim;
    const char *profile; /* as the process names it; NULL if it writes none */
    bool is_deleted;
};

struct mappings running_mappings(pid_t pid);

/* The path by which a file of the process is reached from outside its container. */
const char *running_path(pid_t pid, const char *path);

typedef LIST(pid_t) pid_list;

pid_list running_descendants(pid_t ancestor);

/* Whether a process of this host is writing the open profile. */
bool running_writes(pid_t pid, int file);

/* By the cycle counter and the monotonic clock. */
struct clock_pair running_now(void);

/* Makes the profile of a process on this host last until `now`. The shim sets its two clocks
 * against each other ever more rarely, so this also takes out their drift. */
void running_end_at(struct profile_header *header, struct clock_pair now);
