/* The process that `cudaspy top` watches: the one that was named, or else its only descendant that
 * writes a profile. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

struct watched {
    pid_t named, pid; /* The second is 0 until a profile has been found. */
    unsigned long long named_start;
    int file;
    char path[PATH_MAX]; /* of the latest profile, or empty */
};

/* Ends the command unless `text` is the pid of a running process. */
struct watched watched_named(const char *text);

bool watched_has_ended(const struct watched *watched);

/* Opens the profile, unless it is open and still being written. Returns NULL, or a sentence on what
 * to wait for. Ends the command if there will be none. */
const char *watched_find(struct watched *watched);

/* The names of the watched process's descendants that write profiles too; or NULL. */
const char *watched_other_writers(const struct watched *watched);
