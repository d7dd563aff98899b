/* A program that need not end: server PHASE[:N]... Without a number, a phase goes on for ever. */
#include <limits.h>
#include <time.h>
#include <unistd.h>

#include "shapes.h"

void *cudaspy_region_begin(void) __attribute__((weak));
void cudaspy_region_end(void *entry, const char *name) __attribute__((weak));

static const char *region; /* of each request, after the phase "mark" */

static NOINLINE void load(long rounds) {
    properties_buffer properties;
    standin_set_kernel_ns(US);
    for (long round = 0; round < rounds; round++) {
        cudaGetDeviceProperties(&properties, 0); // site: load
        LAUNCH_NAMED("loading", 1024);
    }
}

/* 50 requests a second, by the clock, so that a busy machine changes little. */
static NOINLINE void serve_with(long requests, uint64_t kernel_ns) {
    enum { PERIOD_NS = 20 * MS, SECOND_NS = 1000 * MS };
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    standin_set_kernel_ns(kernel_ns);
    for (long request = 0; request < requests; request++) { // loop: serve
        void *entry = region ? cudaspy_region_begin() : NULL;
        REPEAT(4)
        LAUNCH_NAMED("answering<\033[31m>", 1024);
        cudaDeviceSynchronize(); // site: serve
        if (entry)
            cudaspy_region_end(entry, region);
        due.tv_sec += (due.tv_nsec + PERIOD_NS) / SECOND_NS;
        due.tv_nsec = (due.tv_nsec + PERIOD_NS) % SECOND_NS;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL); // site: pause
    }
}

/* The launches are numbered by their blocks, so that a missing one shows. */
static NOINLINE void flood(long launches) {
    static unsigned number;
    standin_set_slowness(0);
    standin_set_kernel_ns(0);
    for (long i = 0; i < launches; i++)
        LAUNCH_NAMED("numbered", ++number);
}

/* Steps of 100 ms, each with an inner loop of many rounds. */
static NOINLINE void nest(long steps) {
    standin_set_kernel_ns(US);
    for (long step = 0; step < steps; step++) { // loop: nest
        for (int layer = 0; layer < 20; layer++) {
            LAUNCH_NAMED("layer", 1024);
            usleep(5000);
        }
        cudaDeviceSynchronize();
    }
}

static void run_phase(const char *name, long count) {
    if (strcmp(name, "load") == 0)
        load(count);
    else if (strcmp(name, "serve") == 0 || strcmp(name, "light") == 0)
        serve_with(count, *name == 's' ? 2 * MS : MS / 2);
    else if (strcmp(name, "mark") == 0)
        region = "step";
    else if (strcmp(name, "nest") == 0)
        nest(count);
    else if (strcmp(name, "flood") == 0)
        flood(count);
    else if (strcmp(name, "sleep") == 0)
        usleep((useconds_t)count * 1000);
    else if (strcmp(name, "say") == 0)
        REQUIRE(printf("%d\n", getpid()) > 0 && fflush(stdout) == 0);
    else
        REQUIRE(strcmp(name, "listen") == 0 && getchar() != EOF);
}

int main(int count, char **arguments) {
    for (int i = 1; i < count; i++) {
        char *number = arguments[i];
        const char *name = strsep(&number, ":");
        run_phase(name, number ? strtol(number, NULL, 10) : LONG_MAX);
    }
}
