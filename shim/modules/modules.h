/* The executable and the libraries that are loaded. Every function here needs the lock. */
#pragma once

#include <stdatomic.h>

#include "common/format.h"
#include "common/hot.h"
#include "modules/dynamic.h"
#include "modules/getters.h"

struct module {
    uintptr_t bias, start, end;
    const Elf64_Phdr *segments;
    size_t segment_count;
    struct dynamic dynamic;
    uint64_t loader_name_hash, soname_hash, basename_hash;
    struct file_identity identity;
    uint32_t flags;    /* enum module_flag */
    record_ref record; /* 0 until the profile needs it */

    bool is_executable;
    bool is_initial;      /* loaded with the program: global, and never unloaded */
    bool is_instrumented; /* patched and rebound */
    bool is_rebound;      /* only that, since its loading went unnoticed */
    bool is_started;      /* its _init has run */
    bool is_deep_bound;   /* prefers its own dependencies, as under RTLD_DEEPBIND */
    bool precedes_shim;   /* It ran before a late shim came. */
    bool is_listed;       /* scratch for modules_sync() */
    uint32_t visit;       /* scratch for searches */

    void *detours;
    size_t detour_bytes;
    struct getters getters;
    char path[];
};

enum { MAX_MODULES = 8192 };

/* In the loader's order. */
extern struct module *modules[MAX_MODULES];
extern size_t module_count;

/* How many calls of dlclose are under way. Meanwhile a module on the list may be gone. */
extern unsigned modules_closing;

/* Whether a running program opened the shim, as the Python package does. The shim then comes after
 * libc and after much else. Known from the first sync on, and needs no lock. */
extern bool shim_is_late;

/* Changes whenever an address that was code may have become other code. Needs no lock. */
extern atomic_uint code_generation HOT_DATA;

/* Brings the list up to date with the loader's. That takes a lock which a host may hold for long:
 * a Python callback of dl_iterate_phdr waits for the GIL with it. So this is for when the list has
 * changed, and not for CUDA calls. */
void modules_sync(void);

/* Whether a sync would change nothing. Call it without the lock. */
bool modules_are_current(void);

/* Has the listener called for each module that has gone, before it is taken off the list. */
void modules_on_unload(void (*listener)(const struct module *));

/* For a module that was unloaded and loaded again between two syncs. */
void modules_renew(struct module *module);

struct module *module_at(uintptr_t address);

/* The same, but also finds a module whose loading went unnoticed. */
struct module *module_find(uintptr_t address);

struct module *module_with_flag(uint32_t flag);
size_t module_index(const struct module *module);
const Elf64_Phdr *module_segment(const struct module *module, uint32_t type);

/* The loaded segment that holds the address, or NULL. */
const Elf64_Phdr *module_segment_at(const struct module *module, uintptr_t address);

/* Adds flags, in the profile too. */
void module_mark(struct module *module, uint32_t flags);

/* An address as the open profile stores it. Writes its module's record on first use. */
struct code_address module_code_address(uintptr_t address);

/* Writes all flagged modules into a new profile. */
void modules_record_flagged(void);
