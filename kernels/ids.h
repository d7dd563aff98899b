/* Shows which of a thread's ids make a unique index, and which does not. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What the threads of one launch saw. It starts with `least` at its maximum and the rest at 0. */
struct launch_record {
    unsigned long long least_grid_id, most_grid_id, threads;
};

/* Each thread of a grid of 1 to 3 dimensions adds 1 to the element at its index. With a device
 * pointer. Returns a cudaError_t. */
int ids_visit_launch(uint32_t *visits, size_t count, int dimensions);

/* The same on the CPU. */
void ids_visit_reference(uint32_t *visits, size_t count);

/* Each of `threads` threads enters its %gridid in `records[launch_number]`, on the device. Returns
 * a cudaError_t. */
int ids_record_launch(struct launch_record *records, unsigned launch_number, size_t threads,
                      int multiprocessors);

#ifdef __cplusplus
}
#endif
