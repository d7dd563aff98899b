/* The nodes of a graph that record an event or wait for one, which each launch then does. All but
 * the last function need the lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A list; NULL is an empty one. */
struct event_node;

/* `node` is 0 for one that was captured. */
void graph_events_add(struct event_node **list, uintptr_t node, uint64_t event, bool is_wait);
void graph_events_append(struct event_node **list, const struct event_node *others);
void graph_events_release(struct event_node **list);

/* Gives a node of a graph another event; with an `executable`, only in that. */
void graph_events_replace(uintptr_t executable, uintptr_t node, uint64_t event);

/* The executable graph now has a copy of these. */
void graph_events_instantiate(uintptr_t executable, const struct event_node *list);

/* In a forked child. */
void graph_events_abandon(void);

void graph_events_visit(uintptr_t executable, void (*visit)(uint64_t event, bool is_wait, void *),
                        void *context);
