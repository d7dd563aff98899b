/* The forest's kernel for the stand-in: a simulated launch, and the CPU reference for the result.
 */
#include "split.h"
#include "standin.h"

int split_launch(struct split_task task, struct split_scratch *scratch, int multiprocessors,
                 size_t shared_memory_bytes) {
    (void)scratch;
    split_reference(task);
    return cudaLaunchKernel(split_reference, (struct dimensions){(unsigned)multiprocessors, 1, 1},
                            (struct dimensions){CANDIDATES, 1, 1}, NULL, shared_memory_bytes, NULL);
}
