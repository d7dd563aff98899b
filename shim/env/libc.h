/* The libc functions that the shim stands in front of. */
#pragma once

#include <dlfcn.h>
#include <link.h>

typedef void *dlsym_function(void *handle, const char *name);

struct libc_functions {
    dlsym_function *libc_dlsym; /* libc's own, for the shim's look-ups */
    dlsym_function *dlsym;      /* The others may be another preloaded tool's. */
    int (*dlclose)(void *handle);
    int (*dladdr)(const void *address, Dl_info *info);
    int (*dl_iterate_phdr)(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context);
    void (*exit)(int status);
    void (*quick_exit)(int status);
    void (*exit_now)(int status);
    int (*find_object)(void *address, void *result); /* takes no lock; NULL before glibc 2.35 */
};

/* Works before any constructor has run. */
const struct libc_functions *libc_functions(void);

/* The definition of any other name that comes after the shim's. */
static inline void *libc_next(const char *name) {
    return libc_functions()->libc_dlsym(RTLD_NEXT, name);
}

#define EXPORTED __attribute__((visibility("default")))
