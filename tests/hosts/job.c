/* A parallel job, with a process for each rank: job nccl|barrier|graph|apart MILLISECONDS...
 * A rank's step has that much work for its GPU. Then the ranks meet in a kernel like NCCL's, on the
 * host, on the host as if in a graph that holds such a kernel, or not at all. */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "shapes.h"

enum { STEPS = 16, LAYERS = 4, MAX_RANKS = 16, TRANSFER_NS = 2 * MS };

static struct {
    pthread_barrier_t barrier;
    uint64_t arrivals_ns[STEPS][MAX_RANKS]; /* when each GPU reaches the collective */
} * job;

static uint64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 * MS + (uint64_t)now.tv_nsec;
}

/* The stand-in's waits spin, and there may be more ranks than processors. */
static void wait_for_gpu(uint64_t until_ns) {
    uint64_t from_ns = now_ns();
    usleep(until_ns > from_ns ? (useconds_t)((until_ns - from_ns) / US) : 0);
    cudaDeviceSynchronize();
}

/* Its kernel runs until the last rank has arrived, and then moves the data. Returns when it ends.
 */
static NOINLINE uint64_t all_reduce(int step, int rank, uint64_t arrival_ns) {
    uint64_t *arrivals_ns = job->arrivals_ns[step], last_ns = 0;
    arrivals_ns[rank] = arrival_ns;
    pthread_barrier_wait(&job->barrier);
    REPEAT(MAX_RANKS)
    last_ns = arrivals_ns[i] > last_ns ? arrivals_ns[i] : last_ns;
    standin_set_kernel_ns(last_ns - arrival_ns + TRANSFER_NS);
    LAUNCH_NAMED("_Z39ncclDevKernel_AllReduce_Sum_f32_RING_LL24ncclDevKernelArgsStorageILm4096EE",
                 2);
    return last_ns + TRANSFER_NS;
}

static void capture_all_reduce(void) {
    void *graph;
    cudaStreamBeginCapture(NULL, 0);
    LAUNCH_NAMED("ncclKernel_AllReduce_RING_LL_Sum_float", 2);
    cudaStreamEndCapture(NULL, &graph);
}

static NOINLINE void train(const char *meeting, int rank, uint64_t work_ns) {
    if (strcmp(meeting, "graph") == 0)
        capture_all_reduce();
    for (int step = 0; step < STEPS; step++) {
        uint64_t done_ns = now_ns() + work_ns;
        standin_set_kernel_ns(work_ns / LAYERS);
        REPEAT(LAYERS)
        LAUNCH_NAMED("layer", 1024);
        if (strcmp(meeting, "nccl") == 0)
            done_ns = all_reduce(step, rank, done_ns);
        wait_for_gpu(done_ns);
        if (strcmp(meeting, "barrier") == 0 || strcmp(meeting, "graph") == 0)
            pthread_barrier_wait(&job->barrier);
    }
}

int main(int count, char **arguments) {
    int ranks = count - 2;
    job = mmap(NULL, sizeof *job, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(ranks > 0 && ranks <= MAX_RANKS && job != MAP_FAILED);
    pthread_barrierattr_t shared;
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&job->barrier, &shared, (unsigned)ranks);
    for (int rank = 0; rank < ranks; rank++) {
        if (fork() == 0) {
            char number[16];
            snprintf(number, sizeof number, "%d", rank);
            setenv("RANK", number, 1);
            train(arguments[1], rank, strtoul(arguments[2 + rank], NULL, 10) * MS);
            exit(0);
        }
    }
    for (int status; wait(&status) > 0;)
        REQUIRE(status == 0);
}
