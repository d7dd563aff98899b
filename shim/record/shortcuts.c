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

void shortcuts_add(struct shortcuts *table, const struct stack_cache *stacks,
                   const struct call_frame *call, uint64_t key, struct site_record *site,
                   struct detail_record *detail) {
    const struct stack_check *checks = stack_cache_list(stacks, stack_root(call));
    while (checks && make_room(table)) {
        struct shortcut *slot = shortcuts_probe(table, key);
        if (!slot->checks) {
            *slot = (struct shortcut){.key = key, .checks = checks};
            table->count++;
        }
        const struct stack_check *failed = stack_first_failure(checks);
        if (stack_is_list_end(failed)) {
            slot->site = site;
            slot->detail = detail;
            return;
        }
        key = shortcuts_branch(key, failed);
        checks = stack_cache_list(stacks, stack_branch(failed));
    }
}
