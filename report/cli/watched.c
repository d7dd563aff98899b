#include "cli/watched.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/text.h"
#include "common/files.h"
#include "common/process_status.h"
#include "load/running.h"

struct watched watched_named(const char *text) {
    long pid = text[strspn(text, "0123456789")] ? 0 : strtol(text, NULL, 10);
    if (pid <= 0 || pid > INT_MAX)
        fail("'%s' is not a pid; for a profile, use 'cudaspy report --last 30s'", text);
    struct process_status status = process_status_of((pid_t)pid);
    if (!status.is_alive)
        fail("no process with pid %ld is running", pid);
    return (struct watched){.named = (pid_t)pid, .named_start = status.start_time};
}

bool watched_has_ended(const struct watched *watched) {
    struct process_status status = process_status_of(watched->named);
    return !status.is_alive || status.start_time != watched->named_start;
}

static const char *name_of(pid_t pid) {
    char name[32];
    file_read_start(arena_format("/proc/%d/comm", pid), name, sizeof name);
    return arena_format("pid %d (%.*s)", pid, (int)strcspn(name, "\n"), name);
}

static _Noreturn void fail_for_permission(pid_t pid) {
    fail("no permission to read %s; run cudaspy top as the user who started it", name_of(pid));
}

static void open_profile(struct watched *watched, pid_t pid, struct mappings mappings) {
    if (!mappings.profile)
        return;
    if (mappings.is_deleted)
        fail("the profile of %s has been deleted: %s", name_of(pid), mappings.profile);
    watched->file = open(running_path(pid, mappings.profile), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (watched->file < 0 && errno == EACCES)
        fail_for_permission(pid);
    if (watched->file < 0)
        fail("cannot open the profile of %s: %s: %s", name_of(pid), mappings.profile,
             strerror(errno));
    watched->pid = pid;
    path_format(watched->path, "%s", mappings.profile);
}

struct descendants {
    bool have_shim;
    pid_list writers;
    const char *names; /* of the writers */
};

static struct descendants descendants_of(pid_t ancestor) {
    pid_list all = running_descendants(ancestor);
    struct descendants found = {0};
    FOR_EACH (pid, all) {
        struct mappings mappings = running_mappings(pid);
        found.have_shim |= mappings.has_shim && pid != getpid();
        if (mappings.profile) {
            LIST_ADD(found.writers, pid);
            found.names = text_join(found.names, ", ", name_of(pid));
        }
    }
    return found;
}

const char *watched_other_writers(const struct watched *watched) {
    return descendants_of(watched->pid).names;
}

/* Returns whether any has the shim. */
static bool search_descendants(struct watched *watched) {
    struct descendants found = descendants_of(watched->named);
    if (found.writers.count > 1)
        fail("%s makes no CUDA call itself, but started %zu processes that do; choose one of %s",
             name_of(watched->named), found.writers.count, found.names);
    FOR_EACH (pid, found.writers)
        open_profile(watched, pid, running_mappings(pid));
    return found.have_shim;
}

const char *watched_find(struct watched *watched) {
    if (watched->pid && running_writes(watched->pid, watched->file))
        return NULL;
    if (watched->pid) /* It has ended, or runs another program. */
        close(watched->file);
    watched->pid = 0;
    struct mappings mappings = running_mappings(watched->named);
    if (mappings.error == EACCES || mappings.error == EPERM)
        fail_for_permission(watched->named);
    open_profile(watched, watched->named, mappings);
    bool has_shim = watched->pid || search_descendants(watched) || mappings.has_shim;
    if (watched->pid)
        return NULL;
    if (*watched->path)
        return "The process that wrote the profile is gone. Waiting for another.";
    if (!has_shim && !mappings.is_empty)
        fail("%s does not run under cudaspy; start it with 'cudaspy run --' or with "
             "LD_PRELOAD=libcudaspy.so",
             name_of(watched->named));
    return arena_format("Waiting: %s has made no CUDA call yet, or keeps its profile in memory.",
                        name_of(watched->named));
}
