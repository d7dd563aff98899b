/* Leads from what is known before a call straight to its site.
 *
 * The table repeats the branches of the stack cache for each kind of call, and ends them with a
 * site. Under Python there is one more step, by the fingerprint of the frames; those are read only
 * once the native stack has shown that no signal handler is running.
 *
 * It is only a cache: many keys may lead to one site, and any may be forgotten. It points into the
 * stack cache, and must be cleared whenever that is.
 */
#pragma once

#include "python/python.h"
#include "stack/stack_cache.h"

enum { SHORTCUTS_MAX_BITS = 16 };

struct site_records {
    struct site_record *site;
    struct detail_record *detail; /* NULL until the site's second call */
};

struct shortcut {
    uint64_t key;
    const struct stack_check *checks; /* NULL in a free slot */
    struct site_records records;      /* for when they all hold; may be empty */
};

struct shortcuts {
    struct shortcut *slots;
    uint32_t mask, count;
};

/* Makes `key` lead to these records, by the stack that `call` is on and these Python frames.
 * `native` is what that stack was before the call: an autograd thread's caller may have changed. */
void shortcuts_add(struct shortcuts *table, const struct stack_cache *stacks,
                   const struct call_frame *call, record_ref native, uint64_t key,
                   uint64_t python_frames, struct site_records records);

void shortcuts_clear(struct shortcuts *table);

/* The slot that holds the key, or the free one where it would go. */
ALWAYS_INLINE struct shortcut *shortcuts_probe(const struct shortcuts *table, uint64_t key) {
    for (uint32_t index = (uint32_t)(key >> (64 - SHORTCUTS_MAX_BITS));; index++) {
        struct shortcut *slot = &table->slots[index & table->mask];
        if (LIKELY(slot->key == key) || !slot->checks)
            return slot;
    }
}

static inline uint64_t shortcuts_branch(uint64_t key, uint64_t branch) {
    return hash_mix(key, branch);
}

ALWAYS_INLINE const struct shortcut *shortcuts_follow_stack(const struct shortcuts *table,
                                                            uint64_t key) {
    for (;;) {
        const struct shortcut *slot = shortcuts_probe(table, key);
        if (UNLIKELY(!slot->checks))
            return slot;
        const struct stack_check *failed = stack_first_failure(slot->checks);
        if (LIKELY(stack_is_list_end(failed)))
            return slot;
        key = shortcuts_branch(key, stack_branch(failed));
    }
}

/* Both records, or neither. The key must cover the call's stack pointer and caller, and the stack
 * cache must be current. */
ALWAYS_INLINE struct site_records shortcuts_find(const struct shortcuts *table, uint64_t key,
                                                 struct python_cache *python) {
    if (UNLIKELY(!table->slots))
        return (struct site_records){0};
    if (!python_is_attached)
        return shortcuts_follow_stack(table, key)->records;
    python_prefetch_frames(python);
    const struct shortcut *native = shortcuts_follow_stack(table, key);
    if (UNLIKELY(!native->records.site))
        return (struct site_records){0};
    return shortcuts_probe(table, hash_mix(native->key, python_hash_frames(python)))->records;
}
