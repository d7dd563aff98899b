/* Finds the one compilation unit that holds a kernel, in a library that may have a thousand.
 *
 * Their device code is compressed, and cuobjdump takes many seconds over all of it. But each unit
 * has a constructor that registers its fatbin with the runtime, and then each kernel's name and
 * host function. Reading those is quick. */
#pragma once

#include "symbols/image.h"

struct fatbin {
    const uint8_t *bytes;
    size_t size;
};

struct registered_kernel {
    const char *symbol;
    struct fatbin fatbin; /* empty if it is only known to be somewhere in the file */
};

/* By its symbol, or if that is NULL by the address of its host function. The result has no symbol
 * if the kernel is not in this file. */
struct registered_kernel fatbins_find_kernel(struct image *image, const char *symbol,
                                             uint64_t host_function);
