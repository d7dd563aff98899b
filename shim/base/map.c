#include "base/map.h"

#include "base/memory.h"

enum { FIRST_SLOTS = 256, MAX_SLOTS = 1 << 22 };

static uint32_t capacity(const struct map *map) {
    return map->slots ? map->mask + 1 : 0;
}

static bool grow(struct map *map) {
    uint32_t slots = map->slots ? 2 * capacity(map) : FIRST_SLOTS;
    if (slots > MAX_SLOTS)
        return false;
    struct map grown = {memory_map(slots * sizeof *map->slots), slots - 1, map->count};
    if (!grown.slots)
        return false;
    for (uint32_t i = 0; i < capacity(map); i++)
        if (map->slots[i].value)
            *map_probe(&grown, map->slots[i].key) = map->slots[i];
    map_clear(map);
    *map = grown;
    return true;
}

/* Places the rest of the cluster anew, since a probe stops at the first hole. */
static void remove_slot(struct map *map, struct map_slot *hole) {
    *hole = (struct map_slot){0};
    map->count--;
    for (uint32_t index = (uint32_t)(hole - map->slots) + 1;; index++) {
        struct map_slot moved = map->slots[index & map->mask];
        if (!moved.value)
            return;
        map->slots[index & map->mask] = (struct map_slot){0};
        *map_probe(map, moved.key) = moved;
    }
}

bool map_put(struct map *map, uint64_t key, uint64_t value) {
    if (map_get(map, key)) {
        struct map_slot *slot = map_probe(map, key);
        if (value)
            slot->value = value;
        else
            remove_slot(map, slot);
        return true;
    }
    if (!value)
        return true;
    if (map->count >= capacity(map) / 2 && !grow(map))
        return false;
    *map_probe(map, key) = (struct map_slot){key, value};
    map->count++;
    return true;
}

void map_clear(struct map *map) {
    memory_unmap(map->slots, capacity(map) * sizeof *map->slots);
    *map = (struct map){0};
}
