/* Leads from what is known before a call straight to its site, in one look-up.
 *
 * The table repeats the branches of the stack cache for each kind of call and each Python stack,
 * and ends them with a site. It is only a cache: many keys may lead to one site, and any may be
 * forgotten. It points into the stack cache, and must be cleared whenever that is.
 */
#pragma once

#include "stack/stack_cache.h"

enum { SHORTCUTS_MAX_BITS = 16 };

struct shortcut {
    uint64_t key;
    const struct stack_check *checks; /* NULL in a free slot */
    struct site_record *site;         /* for when they all hold; may be NULL */
    struct detail_record *detail;
};

struct shortcuts {
    struct shortcut *slots;
    uint32_t mask, count;
};

/* Makes `key` lead to these records, by the stack that `call` is on. */
void shortcuts_add(struct shortcuts *table, const struct stack_cache *stacks,
                   const struct call_frame *call, uint64_t key, struct site_record *site,
                   struct detail_record *detail);

void shortcuts_clear(struct shortcuts *table);

/* The slot that holds the key, or the free one where it would go. */
ALWAYS_INLINE struct shortcut *shortcuts_probe(const struct shortcuts *table, uint64_t key) {
    for (uint32_t index = (uint32_t)(key >> (64 - SHORTCUTS_MAX_BITS));; index++) {
        struct shortcut *slot = &table->slots[index & table->mask];
        if (LIKELY(slot->key == key) || !slot->checks)
            return slot;
    }
}

static inline uint64_t shortcuts_branch(uint64_t key, const struct stack_check *failed) {
    return hash_mix(key, stack_branch(failed));
}

/* The entry for the calling thread's stack, or NULL. The key must cover the call's stack pointer
 * and caller, and the stack cache must be current. */
ALWAYS_INLINE const struct shortcut *shortcuts_find(const struct shortcuts *table, uint64_t key) {
    if (UNLIKELY(!table->slots))
        return NULL;
    for (;;) {
        const struct shortcut *slot = shortcuts_probe(table, key);
        if (UNLIKELY(!slot->checks))
            return NULL;
        const struct stack_check *failed = stack_first_failure(slot->checks);
        if (LIKELY(stack_is_list_end(failed)))
            return LIKELY(slot->site) ? slot : NULL;
        key = shortcuts_branch(key, failed);
    }
}
