/* Prints the nanoseconds that one call takes: call_cost MEASURE...
 *
 * It uses the real runtime. Without a GPU the calls fail at once, which leaves a profiler's part
 * of the time as it is.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "standin.h"

enum { ROUNDS = 21, CALLS = 5000, LAUNCHES = 500, DEEP = 70, THREADS = 16 };
/* Threads ask for the version, because an attribute query takes a lock inside CUDA. */
enum call { ATTRIBUTE, GETTER, VERSION, LAUNCH };

const void *empty_kernel(void);
void measure(const char *name);

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int ascending(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}

static __attribute__((noinline)) double time_beneath(int frames, enum call call) {
    if (frames) {
        volatile double kept = time_beneath(frames - 1, call); /* not a tail call */
        return kept;
    }
    const struct dimensions one = {1, 1, 1};
    const void *kernel = empty_kernel();
    int value, calls = call == LAUNCH ? LAUNCHES : CALLS;
    double start = now_ns();
    for (int i = 0; i < calls; i++) {
        if (call == ATTRIBUTE)
            cudaDeviceGetAttribute(&value, MULTIPROCESSOR_COUNT, 0);
        else if (call == VERSION)
            cudaRuntimeGetVersion(&value);
        else if (call == GETTER)
            cudaGetDevice(&value);
        else
            cudaLaunchKernel(kernel, one, one, NULL, 0, NULL);
    }
    double ns = (now_ns() - start) / calls;
    if (call == LAUNCH)
        cudaDeviceSynchronize();
    return ns;
}

static double median_beneath(int frames, enum call call) {
    double rounds[ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        rounds[round] = time_beneath(frames, call);
    return median(rounds, ROUNDS);
}

static pthread_barrier_t start_together;

static void *measure_on_thread(void *result) {
    time_beneath(0, VERSION);
    pthread_barrier_wait(&start_together);
    *(double *)result = median_beneath(0, VERSION);
    return NULL;
}

static double median_over_threads(int count) {
    pthread_t threads[THREADS];
    double results[THREADS];
    pthread_barrier_init(&start_together, NULL, (unsigned)count);
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, measure_on_thread, &results[i]);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return median(results, (size_t)count);
}

void measure(const char *name) {
    cudaFree(NULL);
    double ns = strcmp(name, "16-threads") == 0 ? median_over_threads(THREADS)
                : strcmp(name, "1-thread") == 0 ? median_over_threads(1)
                : strcmp(name, "getter") == 0   ? median_beneath(0, GETTER)
                : strcmp(name, "launch") == 0
                    ? median_beneath(DEEP, LAUNCH)
                    : median_beneath(strcmp(name, "deep") == 0 ? DEEP : 0, ATTRIBUTE);
    printf("MEASURED %s %.2f\n", name, ns);
}

int main(int count, char **arguments) {
    for (int i = 1; i < count; i++)
        measure(arguments[i]);
    return 0;
}
