/* Nanoseconds for each call of a cheap API, from several stack depths. Run it bare and under the
 * shim; the difference is what the shim adds. It uses the real runtime: without a GPU the calls
 * fail at once, which changes nothing about the shim's part. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "standin.h"

enum { ROUNDS = 41, CALLS = 20000, DEEP = 70 };

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int ascending(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static __attribute__((noinline)) double time_beneath(int frames, int is_getter) {
    if (frames) {
        volatile double kept = time_beneath(frames - 1, is_getter); /* not a tail call */
        return kept;
    }
    int value;
    double start = now_ns();
    for (int i = 0; i < CALLS; i++)
        is_getter ? cudaGetDevice(&value) : cudaDeviceGetAttribute(&value, MULTIPROCESSOR_COUNT, 0);
    return (now_ns() - start) / CALLS;
}

static void print_median(const char *name, int frames, int is_getter) {
    double rounds[ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        rounds[round] = time_beneath(frames, is_getter);
    qsort(rounds, ROUNDS, sizeof *rounds, ascending);
    printf("%s %.1f\n", name, rounds[ROUNDS / 2]);
}

int main(void) {
    print_median("timed-call", 0, 0);
    print_median("timed-call-beneath-70-frames", DEEP, 0);
    print_median("getter", 0, 1);
    return 0;
}
