#include "load/load.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/progress.h"
#include "base/spill.h"
#include "base/text.h"
#include "common/runs.h"
#include "load/latest.h"
#include "load/parse.h"
#include "load/profile_file.h"
#include "load/running.h"
#include "profile/recent.h"

struct loader {
    struct run *run;
    const struct profile_bytes *earlier; /* to be subtracted */
    uint64_t recent_ns;                  /* 0 for the whole run */
    bool is_running;                     /* The caller knows that. */
    bool is_spoilt;                      /* A part of a damaged profile has gone into the run. */
};

static const char *add_profile(struct loader *loader, struct profile_bytes *profile,
                               const char *path, struct clock_pair now, bool is_running) {
    struct run *run = loader->run;
    if (is_running)
        running_end_at(&profile->header, now);
    const char *problem = loader->earlier ? since_subtract(profile, loader->earlier) : NULL;
    if (problem || (problem = profile_parse(run, &profile->header, profile->bytes))) {
        loader->is_spoilt = true;
        return problem;
    }
    struct process *process = run->processes.items[run->processes.count - 1];
    process->path = path;
    process->is_running = is_running;
    if (is_running)
        process->wall_ns = now.monotonic_ns - profile->header.start.monotonic_ns;
    if (loader->earlier)
        process_drop_idle_sites(process);
    process_take_turn(process);
    return NULL;
}

/* These two return NULL, or why the profile cannot be read. */
static const char *read_profile(struct loader *loader, const char *path, int file) {
    struct clock_pair now = running_now();
    struct profile_bytes profile;
    const char *problem = profile_file_read_steadily(&profile, file);
    if (!problem)
        problem = add_profile(loader, &profile, path, now,
                              loader->is_running ||
                                  (loader->recent_ns && running_writes(profile.header.pid, file)));
    free(profile.bytes);
    return problem;
}

static const char *load_file(struct loader *loader, struct listed_profile listed,
                             struct index *files_seen) {
    if (ends_with(listed.path, PROFILE_LOST_SUFFIX)) {
        loader->run->lost_profiles++;
        return NULL;
    }
    int file = open(listed.path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (file < 0 && listed.is_named)
        fail("%s: %s", listed.path, strerror(errno));
    if (file < 0 || fstat(file, &status) != 0)
        return strerror(errno);
    const char *problem = index_add(files_seen, hash_mix(status.st_dev, status.st_ino))
                              ? read_profile(loader, listed.path, file)
                              : NULL;
    close(file);
    return problem;
}

/* One ring stays in memory. The model of several goes to a file, where each takes its turn. */
static void spill_if_large(profile_listing listing) {
    enum { SMALL_BYTES = 4 << 20, GROWTH = 64 };
    size_t all_bytes = 0, most_bytes = 0;
    FOR_EACH (listed, listing) {
        struct stat status;
        size_t bytes = stat(listed.path, &status) == 0 ? (size_t)status.st_size : 0;
        all_bytes += bytes;
        most_bytes = bytes > most_bytes ? bytes : most_bytes;
    }
    if (all_bytes - most_bytes > SMALL_BYTES)
        spill_begin(GROWTH * all_bytes);
}

/* A profile cannot be taken out of a run's totals again, so after one that is damaged the rest are
 * read anew. */
static struct run *load_listed(struct loader *loader, profile_listing listing) {
    string_list unreadable = {0};
    spill_if_large(listing);
    do {
        profile_listing readable = {0};
        struct index files_seen = {0};
        loader->run = NEW(struct run);
        loader->is_spoilt = false;
        FOR_EACH (listed, listing) {
            progress_show("reading profile", listed_index + 1, listing.count);
            const char *problem = load_file(loader, listed, &files_seen);
            if (problem)
                LIST_ADD(unreadable, arena_format("%s: %s", listed.path, problem));
            else
                LIST_ADD(readable, listed);
        }
        listing = readable;
    } while (loader->is_spoilt);
    loader->run->unreadable = unreadable;
    if (loader->recent_ns)
        recent_keep(loader->run, loader->recent_ns);
    run_complete(loader->run);
    return loader->run;
}

static struct run *unless_unreadable(struct run *run) {
    if (run->unreadable.count && !run->processes.count)
        fail("%s", run->unreadable.items[0]);
    return run;
}

static void note_missing_ranks(struct run *run) {
    struct index ranks = {0};
    uint32_t rank_count = 0;
    FOR_EACH (process, run->processes) {
        if (process->rank >= 0)
            index_add(&ranks, hash_mix(0, (uint64_t)process->rank));
        rank_count = process->rank_count > rank_count ? process->rank_count : rank_count;
    }
    if (ranks.map.count < rank_count)
        LIST_ADD(run->notices,
                 arena_format("only %u of the job's %u ranks are in this report. Those on other "
                              "hosts need a shared folder in CUDASPY_OUTPUT",
                              ranks.map.count, rank_count));
}

struct run *load_profiles(string_list paths, uint64_t recent_ns) {
    char latest[PATH_MAX] = "";
    if (!paths.count) {
        if (!runs_find_latest(latest, runs_temporary_folder()))
            fail("no recent run in %s; name a profile or a folder of them", latest);
        if (access(latest, F_OK) != 0)
            fail("the latest run was in %s, which is gone; name a profile or a folder of them",
                 latest);
        LIST_ADD(paths, arena_string(latest));
    }
    profile_listing all = listing_of(paths), kept = latest_among(all);
    struct run *run =
        unless_unreadable(load_listed(&(struct loader){.recent_ns = recent_ns}, kept));
    run->superseded_profiles = all.count - kept.count;
    if (*latest)
        LIST_ADD(run->notices, arena_format("this is the latest run, in %s", latest));
    if (kept.count && !kept.items[0].is_named)
        note_missing_ranks(run);
    return run;
}

struct run *load_running(const char *path, int file) {
    struct loader loader = {.run = NEW(struct run), .is_running = true};
    lseek(file, 0, SEEK_SET);
    const char *problem = read_profile(&loader, path, file);
    if (problem)
        fail("%s: %s", path, problem);
    run_complete(loader.run);
    return loader.run;
}

struct run *load_profiles_since(string_list paths, const char *snapshot) {
    struct profile_bytes earlier;
    int file = open(snapshot, O_RDONLY | O_CLOEXEC);
    const char *problem = file < 0 ? strerror(errno) : profile_file_read(&earlier, file);
    if (problem)
        fail("%s: %s", snapshot, problem);
    close(file);
    struct run *run = load_listed(&(struct loader){.earlier = &earlier}, listing_of(paths));
    free(earlier.bytes);
    return unless_unreadable(run);
}

struct run *load_run(const char *folder, const char *run_name) {
    bool is_gone = access(folder, F_OK) != 0; /* The command removed it. */
    const char *tag = arena_format("-%08x-", runs_tag(run_name));
    profile_listing all = listing_of((string_list){&folder, !is_gone}), own = {0};
    FOR_EACH (listed, all)
        if (strstr(listed.path + strlen(folder), tag))
            LIST_ADD(own, listed);
    struct run *run = load_listed(&(struct loader){0}, own);
    run->lost_profiles += is_gone;
    return run;
}
