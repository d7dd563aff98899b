#include <algorithm>

#include "split_math.h"

namespace {

constexpr int THREADS = CANDIDATES;
constexpr size_t HISTOGRAM_BYTES = HISTOGRAM_CELLS * sizeof(uint32_t);
constexpr int WARP = 32;

/* Each warp counts into a copy of its own, as far as shared memory allows. */
__device__ void count_samples(const split_task &task, uint32_t *shared, int copies,
                              uint32_t *total) {
    for (int cell = int(threadIdx.x); cell < copies * HISTOGRAM_CELLS; cell += THREADS)
        shared[cell] = 0;
    __syncthreads();
    unsigned first_cell = threadIdx.x / WARP % copies * HISTOGRAM_CELLS;
    uint32_t *own = shared + first_cell;
    for (uint32_t i = blockIdx.x * THREADS + threadIdx.x; i < task.bootstrap_count;
         i += gridDim.x * THREADS) {
        const sample *drawn = &task.samples[task.bootstrap[i]];
        if (sample_reaches(task.tree, task.node, drawn))
            for (int slot = 0; slot < FEATURES_PER_NODE; slot++)
                atomicAdd(&own[histogram_cell(&task, slot, drawn)], 1);
    }
    __syncthreads();
    for (int cell = int(threadIdx.x); cell < copies * HISTOGRAM_CELLS; cell += THREADS)
        if (shared[cell])
            atomicAdd(&total[cell % HISTOGRAM_CELLS], shared[cell]);
}

/* One thread for each candidate. A tie goes to the first, as in the reference. */
__device__ void choose_split(const split_task &task, const uint32_t *histogram) {
    __shared__ double scores[CANDIDATES];
    node own;
    double score = scores[threadIdx.x] = score_candidate(&task, histogram, int(threadIdx.x), &own);
    __syncthreads();
    bool is_best = true;
    for (int other = 0; other < CANDIDATES; other++)
        is_best &= other < threadIdx.x ? scores[other] < score : scores[other] <= score;
    if (is_best)
        task.tree[task.node] = own;
}

} // namespace

/* All blocks count; the last one to finish chooses. Without __grid_constant__, each thread would
 * copy the task to local memory to index its features. */
__global__ void split_node(const __grid_constant__ split_task task, split_scratch *scratch,
                           int copies) {
    extern __shared__ uint32_t shared[];
    __shared__ bool is_last;
    count_samples(task, shared, copies, scratch->histogram);
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0)
        is_last = atomicInc(&scratch->blocks_done, gridDim.x - 1) == gridDim.x - 1;
    __syncthreads();
    if (!is_last)
        return;
    for (int cell = int(threadIdx.x); cell < HISTOGRAM_CELLS; cell += THREADS)
        shared[cell] = atomicExch(&scratch->histogram[cell], 0);
    __syncthreads();
    choose_split(task, shared);
}

int split_launch(split_task task, split_scratch *scratch, int multiprocessors,
                 size_t shared_memory_bytes) {
    int copies = std::min(THREADS / WARP, int(shared_memory_bytes / 2 / HISTOGRAM_BYTES));
    split_node<<<multiprocessors, THREADS, copies * HISTOGRAM_BYTES>>>(task, scratch, copies);
    return cudaGetLastError();
}
