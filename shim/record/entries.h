/* The open entries of regions, and which calls belong to each. Only a crowd of open entries needs
 * the lock. */
#pragma once

#include <stdatomic.h>

#include "common/hot.h"
#include "record/regions.h"

enum { MAX_OPEN_ENTRIES = 256 };

/* Never 0 for an entry. One that has ended, or was never begun, is ignored. */
typedef uint64_t entry_id;

enum entry_scope {
    /* Takes the calls of its thread, and of the threads that have no such entry open. */
    SCOPE_THREAD,
    /* The same, but it does not keep its thread's calls from the entries of other threads. */
    SCOPE_LIBRARY,
    SCOPE_PROCESS,
};

extern atomic_uint open_entry_count HOT_DATA;

/* With a region, each call is recorded at once, so the entry counts even if it never ends. */
entry_id entry_begin(struct region *region, enum entry_scope scope);

/* `name` is for an entry that began with no region, and may be NULL. */
void entry_end(entry_id id, const char *name);

/* While it is set aside, the entry is as one of another thread's. For its own thread to call. */
void entry_set_aside(entry_id id, bool is_aside);

void entry_counts(entry_id id, uint64_t counts[COUNT_KINDS]);

/* Adds a call of this thread's. `kinds` has a bit for each kind. */
void entries_add(record_ref site, unsigned kinds);

/* Adds the calls that some entries of a crowd still lack. */
void entries_catch_up(void);

/* In a forked child, those that the forking thread was in start again. The others are dropped. */
void entries_restart(void);
