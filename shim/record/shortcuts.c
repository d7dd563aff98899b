#include "record/shortcuts.h"

#include "base/memory.h"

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
    *table = (struct shortcuts){memory_map(slots * sizeof *table->slots), slots - 1, 0};
    return table->slots;
}

/* NULL if memory is short. */
static struct shortcut *claim(struct shortcuts *table, uint64_t key,
                              const struct stack_check *checks) {
    struct shortcut *slot = make_room(table) ? shortcuts_probe(table, key) : NULL;
    if (slot && !slot->checks) {
        *slot = (struct shortcut){.key = key, .checks = checks};
        table->count++;
    }
    return slot;
}

void shortcuts_add(struct shortcuts *table, const struct stack_cache *stacks,
                   const struct call_frame *call, record_ref native, uint64_t key,
                   uint64_t python_frames, struct site_records records) {
    const struct stack_check *checks = stack_cache_list(stacks, stack_root(call));
    for (struct shortcut *slot; checks && (slot = claim(table, key, checks));) {
        const struct stack_check *failed = stack_first_failure(checks);
        if (stack_is_list_end(failed)) {
            if ((record_ref)failed->value != native)
                return;
            slot->records = records;
            if (python_is_attached && (slot = claim(table, hash_mix(key, python_frames), checks)))
                slot->records = records;
            return;
        }
        uint64_t branch = stack_branch(failed);
        key = shortcuts_branch(key, branch);
        checks = stack_cache_list(stacks, branch);
    }
}
