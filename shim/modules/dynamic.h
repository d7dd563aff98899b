/* Reads a loaded module's dynamic section. Unlike dlsym, this takes no lock of the loader's and
 * leaves dlerror() alone. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct relocations {
    const Elf64_Rela *entries;
    size_t count;
};

struct dynamic {
    uintptr_t bias;
    const Elf64_Dyn *entries;
    const Elf64_Sym *symbols;
    const char *strings, *soname;
    const uint32_t *gnu_hash, *sysv_hash;
    const Elf64_Half *versions;
    const Elf64_Verneed *versions_needed;
    const Elf64_Verdef *versions_defined;
    struct relocations calls, data; /* those that name a symbol */
};

void dynamic_read(struct dynamic *dynamic, uintptr_t bias, const Elf64_Dyn *entries);

/* The module's own definition of a name, or NULL. A `version` of NULL matches any. */
const Elf64_Sym *dynamic_symbol(const struct dynamic *dynamic, const char *name,
                                const char *version);
void *dynamic_address(const struct dynamic *dynamic, const char *name, const char *version);

/* The version that goes with a symbol, defined or not; NULL if it has none. */
const char *dynamic_version(const struct dynamic *dynamic, size_t symbol_index);

/* Whether the module calls a function of this name through the loader. */
bool dynamic_imports(const struct dynamic *dynamic, const char *name);
