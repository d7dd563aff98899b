/* Running counts of the process's calls by kind. They wrap, so only differences mean anything. */
#pragma once

#include "record/entries.h"
#include "store/store.h"

/* They fill a cache line, since every thread writes them. */
extern _Atomic uint32_t process_counts[RECORD_ALIGNMENT / sizeof(uint32_t)] HOT_DATA;

/* `kinds` has a bit for each kind, and is not 0. */
ALWAYS_INLINE void counts_add(const struct site_record *site, unsigned kinds) {
    if (UNLIKELY(atomic_load_explicit(&open_entry_count, memory_order_relaxed)))
        entries_add(store_ref(site), kinds);
    for (; kinds; kinds &= kinds - 1)
        atomic_fetch_add_explicit(&process_counts[__builtin_ctz(kinds)], 1, memory_order_relaxed);
}

/* For a site's second and later calls, before they are counted: ends one of its rounds. */
ALWAYS_INLINE void counts_end_round(const struct site_record *site, struct detail_record *detail) {
    uint32_t *most = detail->rounds.most[round_tier(site->calls - 1)];
    for (size_t kind = 0; kind < COUNT_KINDS; kind++) {
        uint32_t now = atomic_load_explicit(&process_counts[kind], memory_order_relaxed);
        uint32_t count = now - detail->counts_at_last_call[kind];
        detail->counts_at_last_call[kind] = now;
        if (UNLIKELY(count > most[kind]) && site->calls > 1)
            most[kind] = count;
    }
}
