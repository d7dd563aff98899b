#include "watch/census.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/map.h"
#include "common/files.h"
#include "common/hash.h"
#include "common/process_status.h"
#include "store/ring.h"
#include "watch/peek.h"

enum kinship { UNKNOWN, STRANGER, DESCENDANT };

static struct ring entries = {RECORD_CENSUSES, sizeof(struct census_entry), .max_chunks = 8};
static struct chunk_record *current_chunk;

/* Each is of one census, so that what has ended drops out. */
struct roll {
    struct map kinships, running, waiting; /* The last two are each thread's times, plus 1. */
    uint64_t ticks, ns;
};

static struct roll previous;

struct census {
    struct roll roll;
    struct census_entry entry;
    struct crowd *crowd;
    pid_t self, watcher;
    const char *process;
};

static uint64_t growth(struct map *now, const struct map *before, uint64_t key, uint64_t ns) {
    uint64_t old = map_get(before, key);
    map_put(now, key, ns + 1);
    return old <= ns + 1 ? ns + !!old - old : 0;
}

static void count_thread(int folder, const char *name, void *context) {
    enum { KEEN_DIVISOR = 10 };
    (void)folder;
    struct census *census = context;
    char path[64], text[64], *at = text;
    snprintf(path, sizeof path, "/proc/%.10s/task/%.10s/schedstat", census->process, name);
    if (strtol(name, NULL, 10) == census->watcher || !file_read_start(path, text, sizeof text))
        return;
    uint64_t key = hash_text(0, name);
    uint64_t running_ns =
        growth(&census->roll.running, &previous.running, key, strtoull(at, &at, 10));
    uint64_t waiting_ns =
        growth(&census->roll.waiting, &previous.waiting, key, strtoull(at, &at, 10));
    census->crowd->running_ns += running_ns;
    census->crowd->waiting_ns += waiting_ns;
    census->crowd->threads += KEEN_DIVISOR * (running_ns + waiting_ns) > census->entry.ns;
}

static void count_process(struct census *census, const char *name, struct crowd *crowd) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%.10s/task", name);
    int folder = file_open(path, O_DIRECTORY);
    census->process = name, census->crowd = crowd;
    crowd->processes += folder >= 0;
    folder_visit(folder, count_thread, census);
    file_close(folder);
}

static enum kinship kinship_of(struct census *census, pid_t pid) {
    enum { MOST_GENERATIONS = 8 };
    enum kinship kinship = UNKNOWN;
    pid_t next = pid;
    for (int i = 0; !kinship && next > 0 && i < MOST_GENERATIONS; i++) {
        kinship = (enum kinship)map_get(&previous.kinships, hash_mix(0, (uint64_t)next));
        next = kinship ? next : process_status_of(next).parent;
        kinship = kinship ? kinship : next == census->self ? DESCENDANT : UNKNOWN;
    }
    kinship = kinship ? kinship : STRANGER;
    map_put(&census->roll.kinships, hash_mix(0, (uint64_t)pid), kinship);
    return kinship;
}

static void visit_process(int folder, const char *name, void *context) {
    (void)folder;
    struct census *census = context;
    pid_t pid = (pid_t)strtol(name, NULL, 10);
    if (pid > 0 && pid != census->self && kinship_of(census, pid) == DESCENDANT)
        count_process(census, name, &census->entry.workers);
}

static void store_entry(const struct census_entry *entry) {
    struct census_entry *slot =
        ring_reserve(&entries, &current_chunk, sizeof *slot, 0, entry->start);
    if (slot) {
        *slot = *entry;
        ring_publish(current_chunk);
    }
}

static void replace_roll(struct roll roll) {
    map_clear(&previous.kinships);
    map_clear(&previous.running);
    map_clear(&previous.waiting);
    previous = roll;
}

void census_take(void) {
    int folder = peek_may_open ? file_open("/proc", O_DIRECTORY) : -1;
    if (folder < 0)
        return;
    struct census census = {
        {.ticks = clock_ticks() - clock_origin, .ns = clock_ns(CLOCK_MONOTONIC)},
        .self = getpid(),
        .watcher = (pid_t)syscall(SYS_gettid)};
    cpu_set_t cores;
    census.entry = (struct census_entry){previous.ticks, .ns = census.roll.ns - previous.ns};
    census.entry.cores =
        sched_getaffinity(census.self, sizeof cores, &cores) == 0 ? (uint32_t)CPU_COUNT(&cores) : 0;
    count_process(&census, "self", &census.entry.own);
    folder_visit(folder, visit_process, &census);
    file_close(folder);
    if (previous.ns)
        store_entry(&census.entry);
    replace_roll(census.roll);
}

void census_abandon(void) {
    previous = (struct roll){0};
    ring_abandon(&entries);
    current_chunk = NULL;
}
