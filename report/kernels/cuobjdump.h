/* Gets the device code out of files, with NVIDIA's cuobjdump where that is needed. */
#pragma once

#include "kernels/device_code.h"

#define CUOBJDUMP_ADVICE                                                                           \
    "put the CUDA toolkit's on PATH, or run `pip install nvidia-cuda-cuobjdump`"

/* Its path, or NULL. */
const char *cuobjdump_find(void);

struct dump_outcome {
    const char *problem; /* a clause, or NULL */
    bool is_late;        /* The deadline has passed, and `code` may be incomplete. */
};

/* Adds the code of an open executable, library, object, cubin or fatbin. `deadline_ns` is on the
 * monotonic clock, or 0. A file without device code adds nothing, and is no problem. */
struct dump_outcome cuobjdump_read(struct device_code *code, const char *cuobjdump, int file,
                                   uint64_t deadline_ns);
