#include "record/graph_events.h"

#include <stdatomic.h>

#include "base/lock.h"
#include "base/map.h"
#include "base/pool.h"
#include "common/hash.h"

struct event_node {
    struct event_node *next;
    uintptr_t node;
    uint64_t event;
    bool is_wait;
};

static struct pool pool = {.item_bytes = sizeof(struct event_node)};
static struct map by_executable;
static struct map later_events; /* by node, since a node does not say which graph it is in */
static atomic_bool has_any;

static struct event_node *list_of(uintptr_t executable) {
    return (struct event_node *)map_get(&by_executable, hash_mix(0, executable));
}

static void push(struct event_node **list, struct event_node node) {
    struct event_node *added = pool_take(&pool);
    if (added) {
        node.next = *list;
        *(*list = added) = node;
    }
}

void graph_events_add(struct event_node **list, uintptr_t node, uint64_t event, bool is_wait) {
    map_put(&later_events, hash_mix(0, node), 0);
    push(list, (struct event_node){.node = node, .event = event, .is_wait = is_wait});
}

void graph_events_append(struct event_node **list, const struct event_node *others) {
    for (; others; others = others->next) {
        struct event_node copy = *others;
        uint64_t later = map_get(&later_events, hash_mix(0, copy.node));
        copy.event = later ? later : copy.event;
        push(list, copy);
    }
}

void graph_events_release(struct event_node **list) {
    for (struct event_node *first; (first = *list);) {
        *list = first->next;
        pool_give(&pool, first);
    }
}

void graph_events_replace(uintptr_t executable, uintptr_t node, uint64_t event) {
    if (!executable && node)
        map_put(&later_events, hash_mix(0, node), event);
    for (struct event_node *own = list_of(executable); own; own = own->next)
        own->event = own->node == node ? event : own->event;
}

void graph_events_instantiate(uintptr_t executable, const struct event_node *list) {
    struct event_node *own = list_of(executable);
    graph_events_release(&own);
    graph_events_append(&own, list);
    if (!map_put(&by_executable, hash_mix(0, executable), (uintptr_t)own))
        graph_events_release(&own);
    has_any = by_executable.count;
}

void graph_events_abandon(void) {
    map_clear(&by_executable);
    has_any = false;
}

void graph_events_visit(uintptr_t executable, void (*visit)(uint64_t event, bool is_wait, void *),
                        void *context) {
    if (!has_any)
        return;
    lock_acquire();
    for (int is_wait = 1; is_wait >= 0; is_wait--)
        for (const struct event_node *own = list_of(executable); own; own = own->next)
            if (own->is_wait == is_wait)
                visit(own->event, is_wait, context);
    lock_release();
}
