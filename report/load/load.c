#include "load/load.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/progress.h"
#include "base/text.h"
#include "common/files.h"
#include "common/runs.h"
#include "load/layout.h"
#include "load/moving_rings.h"
#include "load/parse.h"
#include "load/running.h"
#include "profile/recent.h"

struct loader {
    struct run *run;
    const char *run_name; /* NULL for all runs */
    struct index files_seen, left_out;
    const struct profile_bytes *earlier; /* to be subtracted */
    uint64_t recent_ns;                  /* 0 for the whole run */
    bool is_running;                     /* The caller knows that. */
};

static size_t read_fully(const char *path, int file, void *buffer, size_t size) {
    size_t done = 0;
    for (ssize_t got; done < size && (got = read(file, (char *)buffer + done, size - done));) {
        if (got < 0 && errno != EINTR)
            fail("%s: %s", path, strerror(errno));
        done += got > 0 ? (size_t)got : 0;
    }
    return done;
}

/* The header comes first: in a running process, all that it then covers is complete. */
static struct profile_bytes read_bytes(const char *path, int file) {
    struct profile_header stored = {0};
    size_t got = read_fully(path, file, &stored, sizeof stored);
    struct stat status;
    bool has_size = fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    struct profile_header header = stored;
    const char *problem = layout_upgrade_header(&header, got < sizeof header ? got
                                                         : has_size ? (uint64_t)status.st_size
                                                                    : PROFILE_MAX_BYTES);
    if (problem)
        fail("%s: %s", path, problem);
    char *bytes = malloc(header.used);
    if (!bytes)
        fail("out of memory");
    memcpy(bytes, &stored, got);
    got += read_fully(path, file, bytes + got, header.used - got);
    if (got < header.used)
        fail("%s: the profile is cut short", path);
    return (struct profile_bytes){header, bytes};
}

/* Reads an unfinished profile twice more, unless it comes through a pipe. */
static void read_steadily(struct profile_bytes *profile, const char *path, int file) {
    if (profile->header.flags & PROFILE_FINISHED || lseek(file, 0, SEEK_SET) != 0)
        return;
    uint64_t reach = rings_reach(profile);
    free(profile->bytes);
    *profile = read_bytes(path, file);
    lseek(file, 0, SEEK_SET);
    struct profile_bytes later = read_bytes(path, file);
    rings_settle(profile, reach, &later);
    free(later.bytes);
}

static const char *read_profile(struct loader *loader, const char *path, int file) {
    struct clock_pair now = running_now();
    struct profile_bytes profile = read_bytes(path, file);
    read_steadily(&profile, path, file);
    bool is_running =
        loader->is_running || (loader->recent_ns && running_writes(profile.header.pid, file));
    if (is_running)
        running_end_at(&profile.header, now);
    const char *problem = loader->earlier ? since_subtract(&profile, loader->earlier) : NULL;
    if (!problem)
        problem = profile_parse(loader->run, &profile.header, profile.bytes);
    if (!problem && loader->earlier)
        process_drop_idle_sites(loader->run->processes.items[loader->run->processes.count - 1]);
    if (!problem && is_running) {
        struct process *process = loader->run->processes.items[loader->run->processes.count - 1];
        process->is_running = true;
        process->wall_ns = now.monotonic_ns - profile.header.start.monotonic_ns;
    }
    free(profile.bytes);
    return problem;
}

static void load_file(struct loader *loader, const char *path) {
    if (index_get(&loader->left_out, hash_text(0, path)))
        return;
    if (ends_with(path, PROFILE_LOST_SUFFIX)) {
        loader->run->lost_profiles++;
        return;
    }
    size_t earlier_count = loader->run->processes.count;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0)
        fail("%s: %s", path, strerror(errno));
    const char *problem = index_add(&loader->files_seen, hash_mix(status.st_dev, status.st_ino))
                              ? read_profile(loader, path, file)
                              : NULL;
    close(file);
    if (problem)
        fail("%s: %s", path, problem);
    if (loader->run->processes.count > earlier_count)
        loader->run->processes.items[earlier_count]->path = path;
}

static void note_profile(int folder, const char *name, void *names) {
    (void)folder;
    if (ends_with(name, PROFILE_SUFFIX) || ends_with(name, PROFILE_LOST_SUFFIX))
        LIST_ADD(*(string_list *)names, arena_string(name));
}

static int alphabetically(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

string_list load_names_in(int folder) {
    string_list names = {0};
    folder_visit(folder, note_profile, &names);
    LIST_SORT(names, alphabetically);
    return names;
}

static void load_path(struct loader *loader, const char *path) {
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) {
        load_file(loader, path);
        return;
    }
    string_list names = load_names_in(folder);
    close(folder);
    FOR_EACH (name, names) {
        progress_show("reading profile", name_index + 1, names.count);
        if (!loader->run_name || strstr(name, arena_format("-%08x-", runs_tag(loader->run_name))))
            load_file(loader, arena_format("%s/%s", path, name));
    }
}

static struct run *load_all(struct loader *loader, string_list paths) {
    loader->run = NEW(struct run);
    FOR_EACH (path, paths)
        load_path(loader, path);
    if (loader->recent_ns)
        recent_keep(loader->run, loader->recent_ns);
    run_complete(loader->run);
    return loader->run;
}

struct run *load_profiles(string_list paths) {
    return load_profiles_recent(paths, 0);
}

struct run *load_profiles_recent(string_list paths, uint64_t ns) {
    if (!paths.count) {
        char latest[PATH_MAX];
        if (!runs_find_latest(latest, runs_temporary_folder()))
            fail("no recent run in %s; name a profile or a folder of them", latest);
        LIST_ADD(paths, arena_string(latest));
    }
    return load_all(&(struct loader){.recent_ns = ns}, paths);
}

struct run *load_running(const char *path, int file) {
    struct loader loader = {.run = NEW(struct run), .is_running = true};
    lseek(file, 0, SEEK_SET);
    const char *problem = read_profile(&loader, path, file);
    if (problem)
        fail("%s: %s", path, problem);
    loader.run->processes.items[0]->path = path;
    run_complete(loader.run);
    return loader.run;
}

struct run *load_profiles_except(string_list paths, struct index left_out) {
    return load_all(&(struct loader){.left_out = left_out}, paths);
}

struct run *load_profiles_since(string_list paths, const char *snapshot) {
    int file = open(snapshot, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        fail("%s: %s", snapshot, strerror(errno));
    struct profile_bytes earlier = read_bytes(snapshot, file);
    close(file);
    struct run *run = load_all(&(struct loader){.earlier = &earlier}, paths);
    free(earlier.bytes);
    return run;
}

struct run *load_run(const char *folder, const char *run_name) {
    string_list paths = {&folder, access(folder, F_OK) == 0};
    struct run *run = load_all(&(struct loader){.run_name = run_name}, paths);
    run->lost_profiles += !paths.count; /* The command removed the folder. */
    return run;
}
