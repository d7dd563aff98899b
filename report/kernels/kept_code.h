/* Finds a kernel in the device code that a profile has kept. */
#pragma once

#include "profile/model.h"

struct kept_kernel {
    const struct kept_code *ptx;    /* may be NULL */
    const struct kept_code *binary; /* a cubin or a fat binary; may be NULL */
    size_t versions; /* Unless it is 1, nothing says which has run, and both are NULL. */
};

struct kept_kernel kept_kernel_of(const struct process *process, const char *symbol);
