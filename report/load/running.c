#include "load/running.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "arch/cycle_counter.h"
#include "base/text.h"
#include "common/files.h"
#include "common/nanoseconds.h"
#include "common/process_status.h"

/* A line is "range permissions offset device inode path", and only the path has a slash. */
static void note_mapping(struct mappings *mappings, char *line) {
    static const char deleted[] = " (deleted)";
    char *path = strchr(line, '/');
    if (!path)
        return;
    path[strcspn(path, "\n")] = '\0';
    bool is_deleted = ends_with(path, deleted);
    if (is_deleted)
        path[strlen(path) - strlen(deleted)] = '\0';
    mappings->has_shim |= starts_with(path_basename(path), "libcudaspy");
    if (ends_with(path, PROFILE_SUFFIX) && starts_with(line + strcspn(line, " "), " rw-s")) {
        mappings->profile = arena_string(path);
        mappings->is_deleted = is_deleted;
    }
}

struct mappings running_mappings(pid_t pid) {
    FILE *file = fopen(arena_format("/proc/%d/maps", pid), "re");
    if (!file)
        return (struct mappings){.error = errno, .is_empty = true};
    struct mappings mappings = {0};
    char *line = NULL;
    for (size_t size = 0; !mappings.profile && getline(&line, &size, file) > 0;)
        note_mapping(&mappings, line);
    mappings.is_empty = ftell(file) <= 0;
    free(line);
    fclose(file);
    return mappings;
}

const char *running_path(pid_t pid, const char *path) {
    const char *through_root = arena_format("/proc/%d/root%s", pid, path);
    /* After a chroot, the mapping's name already leads there. */
    return access(through_root, F_OK) == 0 ? through_root : path;
}

static void note_process(int folder, const char *name, void *children) {
    (void)folder;
    pid_t pid = (pid_t)strtol(name, NULL, 10);
    if (!pid)
        return;
    uint64_t key = hash_mix(0, (uint64_t)process_status_of(pid).parent);
    pid_list *siblings = index_get(children, key);
    siblings = siblings ? siblings : index_put(children, key, NEW(pid_list));
    LIST_ADD(*siblings, pid);
}

pid_list running_descendants(pid_t ancestor) {
    struct index children = {0};
    int folder = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    folder_visit(folder, note_process, &children);
    close(folder);
    pid_list found = {0};
    for (size_t next = 0; next <= found.count; next++) {
        pid_t parent = next ? found.items[next - 1] : ancestor;
        const pid_list *own = index_get(&children, hash_mix(0, (uint64_t)parent));
        for (size_t i = 0; own && i < own->count; i++)
            if (own->items[i] != ancestor)
                LIST_ADD(found, own->items[i]);
    }
    return found;
}

bool running_writes(pid_t pid, int file) {
    struct mappings mappings = running_mappings(pid);
    struct stat mapped, opened;
    if (!mappings.profile || fstat(file, &opened) != 0)
        return false;
    if (mappings.is_deleted)
        return !opened.st_nlink;
    return stat(running_path(pid, mappings.profile), &mapped) == 0 &&
           mapped.st_dev == opened.st_dev && mapped.st_ino == opened.st_ino;
}

struct clock_pair running_now(void) {
    return (struct clock_pair){cycle_counter_now(), clock_ns(CLOCK_MONOTONIC)};
}

void running_end_at(struct profile_header *header, struct clock_pair now) {
    bool ticks_are_ns = header->start.ticks == header->start.monotonic_ns;
    header->latest[header->latest_index] =
        (struct clock_pair){ticks_are_ns ? now.monotonic_ns : now.ticks, now.monotonic_ns};
}
