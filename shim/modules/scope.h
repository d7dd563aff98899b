/* Finds the definition that the loader would have chosen if the shim were not there.
 * Every function here needs the lock. */
#pragma once

#include "modules/modules.h"

/* A name, with the version that its user asks for, if any. */
struct reference {
    const char *name, *version;
};

/* The first definition among the modules numbered `from` up to `to`, the shim aside. */
void *scope_search_range(size_t from, size_t to, struct reference reference);

/* The first definition in `root` and its dependencies, breadth first: a dlopen's local scope. */
void *scope_search_local(struct module *root, struct reference reference);

/* For each module of that scope. `visit` must not search. */
void scope_visit_local(struct module *root, void (*visit)(struct module *));

/* The earliest module, from number `from` on, that is or depends on `module`. That is the one
 * whose dlopen brought it in. */
struct module *scope_root(struct module *module, size_t from);

/* How many modules were loaded with the program. */
size_t scope_initial_count(void);

/* For a late shim, which finds all modules there at once: only those that the executable needs, and
 * the preloaded ones among them, stay initial. */
void scope_settle_initial(void);
