#include "profile/load.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/nanoseconds.h"
#include "base/progress.h"
#include "base/text.h"
#include "process/runs.h"
#include "profile/parse.h"

struct loader {
    struct run *run;
    const char *run_name; /* NULL for all runs */
    struct index files_seen, superseded;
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
static const char *read_profile(struct loader *loader, const char *path, int file) {
    struct profile_header header = {0};
    size_t got = read_fully(path, file, &header, sizeof header);
    struct stat status;
    bool has_size = fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    const char *problem = profile_check_header(&header, got < sizeof header ? got
                                                        : has_size ? (uint64_t)status.st_size
                                                                   : PROFILE_MAX_BYTES);
    if (problem)
        return problem;
    struct profile_header *whole = malloc(header.used);
    if (!whole)
        fail("out of memory");
    *whole = header;
    got += read_fully(path, file, whole + 1, header.used - sizeof header);
    problem = profile_check_header(whole, got);
    problem = problem ? problem : profile_parse(loader->run, whole);
    free(whole);
    return problem;
}

static void load_file(struct loader *loader, const char *path) {
    if (index_get(&loader->superseded, hash_text(0, path)))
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

static void load_path(struct loader *loader, const char *path) {
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) {
        load_file(loader, path);
        return;
    }
    string_list names = {0};
    folder_visit(folder, note_profile, &names);
    close(folder);
    LIST_SORT(names, alphabetically);
    FOR_EACH (name, names) {
        progress_show("reading profile", name_index + 1, names.count);
        if (!loader->run_name || strstr(name, arena_format("-%08x-", runs_tag(loader->run_name))))
            load_file(loader, arena_format("%s/%s", path, name));
    }
}

static struct run *load_all(struct loader *loader, string_list paths) {
    loader->run = NEW(struct run);
    loader->files_seen = (struct index){0};
    FOR_EACH (path, paths)
        load_path(loader, path);
    run_complete(loader->run);
    return loader->run;
}

struct run *load_profiles(string_list paths) {
    if (!paths.count) {
        char latest[PATH_MAX];
        if (!runs_find_latest(latest, runs_temporary_folder()))
            fail("no recent run in %s; name a profile or a folder of them", latest);
        LIST_ADD(paths, arena_string(latest));
    }
    return load_all(&(struct loader){0}, paths);
}

/* The same command and rank in the same folder. */
static uint64_t role_hash(const struct process *process) {
    size_t folder_length = (size_t)(path_basename(process->path) - process->path);
    return hash_text(hash_bytes((uint32_t)process->rank, process->path, folder_length),
                     process->command);
}

/* A folder that is used again holds the time at which its latest run began. */
static const char *stamp_path(const char *folder, size_t length) {
    return arena_format("%.*s/.latest-run", (int)length, folder);
}

void load_stamp_folder(const char *path) {
    string_list names = {0};
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    folder_visit(folder, note_profile, &names);
    close(folder);
    int file = names.count ? open(stamp_path(path, strlen(path)),
                                  O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600)
                           : -1;
    if (file >= 0) {
        dprintf(file, "%" PRIu64 "\n", clock_ns(CLOCK_REALTIME));
        close(file);
    }
}

static bool ended_before_stamp(const struct process *process) {
    char stamp[32];
    file_read_start(
        stamp_path(process->path, (size_t)(path_basename(process->path) - process->path)), stamp,
        sizeof stamp);
    return process->start_unix_ns + process->wall_ns < strtoull(stamp, NULL, 10);
}

struct run *load_latest_profiles(string_list paths) {
    struct loader loader = {0};
    struct run *run = load_all(&loader, paths);
    struct index latest = {0}, named = {0};
    FOR_EACH (path, paths)
        index_add(&named, hash_text(0, path));
    FOR_EACH (process, run->processes) /* Those of one rank are in the order of their starts. */
        index_put(&latest, role_hash(process), process);
    FOR_EACH (process, run->processes) {
        const struct process *last = index_get(&latest, role_hash(process));
        bool ran_again = last->run_name != process->run_name &&
                         process->start_unix_ns + process->wall_ns < last->start_unix_ns;
        if (!index_get(&named, hash_text(0, process->path)) &&
            (ran_again || ended_before_stamp(process)))
            index_add(&loader.superseded, hash_text(0, process->path));
    }
    if (loader.superseded.map.count)
        run = load_all(&loader, paths);
    run->superseded_profiles = loader.superseded.map.count;
    return run;
}

struct run *load_run(const char *folder, const char *run_name) {
    string_list paths = {&folder, access(folder, F_OK) == 0};
    struct run *run = load_all(&(struct loader){.run_name = run_name}, paths);
    run->lost_profiles += !paths.count; /* The command removed the folder. */
    return run;
}
