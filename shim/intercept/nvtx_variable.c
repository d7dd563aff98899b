#include "intercept/nvtx_variable.h"

#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "env/libc.h"

static const char variable[] = "NVTX_INJECTION64_PATH", entry_point[] = "InitializeInjectionNvtx2";

static char *(*_Atomic next_getenv)(const char *name);

void nvtx_variable_prepare(void) {
    next_getenv = (char *(*)(const char *))libc_next("getenv");
}

/* An allocator may ask as it starts, when the loader cannot be called. */
static char *real_getenv(const char *name) {
    if (next_getenv)
        return next_getenv(name);
    size_t length = strlen(name);
    for (char **entry = environ; length && entry && *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

const char *nvtx_tool_path(void) {
    return real_getenv(variable);
}

/* A segment can be huge, so the search spreads out from `offset`. */
static bool names_entry_point(const char *segment, size_t size, size_t offset) {
    for (size_t reach = 4096;; reach *= 2) {
        size_t from = offset > reach ? offset - reach : 0;
        size_t to = size - offset > reach ? offset + reach : size;
        if (memmem(segment + from, to - from, entry_point, sizeof entry_point))
            return true;
        if (to - from == size)
            return false;
    }
}

enum { KEEP_LOOKING, ASKED_BY_NVTX, ASKED_BY_HOST };

/* NVTX keeps the names of the variable and of the entry point among the same constants. */
static int find_asker(struct dl_phdr_info *module, size_t size, void *name) {
    (void)size;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + segment->p_vaddr, offset = (uintptr_t)name - start;
        if (segment->p_type == PT_LOAD && offset < segment->p_filesz)
            return !(segment->p_flags & PF_W) &&
                           names_entry_point((const char *)start, segment->p_filesz, offset)
                       ? ASKED_BY_NVTX
                       : ASKED_BY_HOST;
    }
    return KEEP_LOOKING;
}

static bool is_switched_off(void) {
    const char *value = real_getenv("CUDASPY_NVTX");
    return value && strcmp(value, "0") == 0;
}

char *nvtx_getenv(const char *name) {
    Dl_info shim;
    if (strcmp(name, variable) == 0 && !is_switched_off() &&
        libc_functions()->dl_iterate_phdr(find_asker, (void *)name) == ASKED_BY_NVTX &&
        libc_functions()->dladdr(variable, &shim))
        return (char *)shim.dli_fname;
    return real_getenv(name);
}

EXPORTED char *getenv(const char *name) __attribute__((alias("nvtx_getenv")));
