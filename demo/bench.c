#include "bench.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common.h"
#include "limits_query.h"

enum { DEVICE = 0, WARM_UPS = 2, MAX_REPEATS = 1000 };

/* More than a GPU holds, and few enough for a thread each in a one-dimensional grid. */
#define MAX_SIZE (1L << 38)

/* A slow query would leave the GPU idle between the events, so it is not the default. */
static enum query query = QUERY_ATTRIBUTE;
static int repeats = 21;
static cudaEvent_t events[MAX_REPEATS + 1];

static size_t parse_arguments(char **arguments, const char *unit, size_t size) {
    for (; *arguments; arguments += 2) {
        if (strcmp(*arguments, "--query") == 0)
            query = query_named(arguments[1]);
        else if (strcmp(*arguments, "--repeats") == 0)
            repeats = (int)demo_parse_count("--repeats", arguments[1], MAX_REPEATS);
        else if (strncmp(*arguments, "--", 2) == 0 && strcmp(*arguments + 2, unit) == 0)
            size = (size_t)demo_parse_number(*arguments, arguments[1], 0, MAX_SIZE);
        else
            demo_exit(EXIT_USAGE, "usage: %s [" QUERY_USAGE "] [--%s N] [--repeats N]",
                      program_invocation_short_name, unit);
    }
    return size;
}

size_t bench_start(char **arguments, const char *unit, size_t default_size) {
    size_t size = parse_arguments(arguments, unit, default_size);
    demo_require_gpu();
    for (int i = 0; i <= repeats; i++)
        CHECK(cudaEventCreate(&events[i]));
    struct cudaDeviceProp device;
    CHECK(cudaGetDeviceProperties(&device, DEVICE));
    printf("%s, %d SMs, %d MiB of L2, %s; %zu %s; medians of %d\n", device.name,
           device.multiProcessorCount, device.l2CacheSize >> 20, demo_runtime_name(), size, unit,
           repeats);
    return size;
}

int bench_multiprocessors(void) {
    return device_limits(query, DEVICE).multiprocessors;
}

static int compare_floats(const void *left, const void *right) {
    float a = *(const float *)left, b = *(const float *)right;
    return (a > b) - (a < b);
}

/* All is queued before the one wait, so that the GPU never stands idle for the host. */
double bench_median_ms(void (*launch)(const void *task), const void *task) {
    for (int i = 1 - WARM_UPS; i <= repeats; i++) {
        launch(task);
        if (i >= 0)
            CHECK(cudaEventRecord(events[i], NULL));
    }
    CHECK(cudaEventSynchronize(events[repeats]));
    float times_ms[MAX_REPEATS];
    for (int i = 0; i < repeats; i++)
        CHECK(cudaEventElapsedTime(&times_ms[i], events[i], events[i + 1]));
    qsort(times_ms, (size_t)repeats, sizeof *times_ms, compare_floats);
    return (times_ms[(repeats - 1) / 2] + times_ms[repeats / 2]) / 2;
}

double bench_ratio(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

double bench_gb_per_s(size_t bytes, double ms) {
    return bench_ratio((double)bytes / 1e6, ms);
}

void bench_row(const char *name, size_t bytes, double ms, double ceiling_gb_per_s,
               const char *remark) {
    double gb_per_s = bench_gb_per_s(bytes, ms);
    printf("  %-32s %8.3f %8.0f %9.1f%%%s%s\n", name, ms, gb_per_s,
           100 * bench_ratio(gb_per_s, ceiling_gb_per_s), *remark ? "  " : "", remark);
}

struct transfer {
    void *output;
    const void *input;
    size_t bytes;
};

static void launch_memset(const void *task) {
    const struct transfer *transfer = task;
    CHECK(cudaMemsetAsync(transfer->output, 0xa5, transfer->bytes, NULL));
}

static void launch_copy(const void *task) {
    const struct transfer *transfer = task;
    CHECK(cudaMemcpyAsync(transfer->output, transfer->input, transfer->bytes,
                          cudaMemcpyDeviceToDevice, NULL));
}

static double start_table(const char *title, const char *ceiling, size_t bytes, double ms) {
    printf("\n%-34s %8s %8s %10s\n", title, "ms", "GB/s", "of ceiling");
    bench_row(ceiling, bytes, ms, bench_gb_per_s(bytes, ms), "");
    return bench_gb_per_s(bytes, ms);
}

double bench_write_ceiling(const char *title, void *output, size_t bytes) {
    struct transfer transfer = {output, NULL, bytes};
    return start_table(title, "cudaMemset", bytes, bench_median_ms(launch_memset, &transfer));
}

double bench_copy_ceiling(const char *title, void *output, const void *input, size_t bytes) {
    struct transfer transfer = {output, input, bytes};
    return start_table(title, "device copy", 2 * bytes, bench_median_ms(launch_copy, &transfer));
}
