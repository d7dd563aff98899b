/* An assertion that has failed in a kernel, as the driver has printed it. */
#pragma once

#include <stdbool.h>

struct assertion {
    const char *file, *function, *test; /* NULL if there is none */
    unsigned long line;
};

/* The first in the text. */
struct assertion assertion_in(const char *text);

bool assertion_names(struct assertion assertion, const char *kernel);

/* One in a lambda names no kernel. Kernels are often called after their file, though, as those of
 * ScatterGatherKernel.cu are. */
bool assertion_suggests(struct assertion assertion, const char *kernel);
