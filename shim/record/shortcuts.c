#include "record/shortcuts.h"

#include "base/lock.h"
#include "base/memory.h"
#include "python/native_checks.h"

enum { FIRST_SLOTS = 128, MAX_SLOTS = 1 << SHORTCUTS_MAX_BITS };

static uint32_t capacity(const struct shortcuts *table) {
    return table->slots ? table->mask + 1 : 0;
}

void shortcuts_clear(struct shortcuts *table) {
    memory_unmap(table->slots, capacity(table) * sizeof *table->slots);
    *table = (struct shortcuts){0};
}

/* A table that is half full gives way to an empty one, which the calls still in use refill. */
static bool make_room(struct shortcuts *table) {
    uint32_t slots = capacity(table);
    if (table->count < slots / 2)
        return true;
    slots = !slots ? FIRST_SLOTS : slots < MAX_SLOTS ? 2 * slots : MAX_SLOTS;
    shortcuts_clear(table);
    *table =
        (struct shortcuts){.slots = memory_map(slots * sizeof *table->slots), .mask = slots - 1};
    return table->slots;
}

/* NULL if memory is short. */
static struct shortcut *claim(struct shortcuts *table, uint64_t key,
                              const struct stack_check *checks) {
    struct shortcut *slot = checks && make_room(table) ? shortcuts_probe(table, key) : NULL;
    if (slot && !slot->checks) {
        *slot = (struct shortcut){.key = key, .checks = checks};
        table->count++;
    }
    return slot;
}

/* The slot that the inner checks lead to; NULL if memory is short. */
static struct shortcut *add_native(struct shortcuts *table, struct stack_cache *stacks,
                                   const struct call_frame *call, uint64_t key) {
    const struct stack_check *list = stack_cache_list(stacks, stack_root(call));
    while (list) {
        struct shortcut *slot =
            claim(table, key, python_is_attached ? python_inner_checks(stacks, call, list) : list);
        const struct stack_check *failed = slot ? stack_first_failure(slot->checks) : NULL;
        if (!slot || stack_is_list_end(failed))
            return slot;
        key = shortcuts_branch(key, failed);
        list = stack_cache_list(stacks, stack_branch(list + (failed - slot->checks)));
    }
    return NULL;
}

static struct shortcut *add_python(struct shortcuts *table, const struct stack_check *checks,
                                   uint64_t key) {
    for (struct shortcut *slot; (slot = claim(table, key, checks));) {
        const struct stack_check *failed = stack_first_failure(slot->checks);
        if (stack_is_list_end(failed))
            return slot;
        key = shortcuts_branch(key, failed);
    }
    return NULL;
}

void shortcuts_add(struct shortcuts *table, struct stack_cache *stacks,
                   const struct call_frame *call, record_ref native, uint64_t key,
                   uint64_t python_frames, struct site_refs refs) {
    lock_acquire(); /* Or else an autograd thread's caller could change between two checks. */
    struct shortcut *slot = stack_cache_known_record(stacks, call) == native
                                ? add_native(table, stacks, call, key)
                                : NULL;
    if (slot && python_is_attached) {
        slot->refs = refs;
        slot = add_python(table, python_outer_checks(stacks, call),
                          hash_mix(slot->key, python_frames));
    }
    if (slot)
        slot->refs = refs;
    lock_release();
}
