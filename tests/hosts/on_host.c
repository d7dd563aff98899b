/* Loops whose host time has a known split: on_host SCENARIO. Some print the nanoseconds that each
 * of their lines took. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "shapes.h"

static volatile unsigned sink;
static atomic_bool is_over;

static long now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

/* All of it is on the caller's line. */
#define SPIN(us)                                                                                   \
    for (long end = now_ns() + (us) * (long)US; now_ns() < end;)                                   \
        for (int turn = 0; turn < 500; turn++)                                                     \
    sink++

#define TIMED(total, ...)                                                                          \
    do {                                                                                           \
        (total) -= now_ns();                                                                       \
        __VA_ARGS__;                                                                               \
        (total) += now_ns();                                                                       \
    } while (0)

#define FOR_SECONDS(seconds) for (long until = now_ns() + (long)((seconds)*1e9); now_ns() < until;)

static void work_and_wait(long us) {
    standin_set_kernel_ns((uint64_t)us * US);
    launch();
    cudaDeviceSynchronize();
}

static NOINLINE void sort_deep_down(int depth, int us) { // NOLINT(misc-no-recursion)
    if (depth)
        sort_deep_down(depth - 1, us);
    else
        SPIN(us); // site: sort
    sink++;
}

static void split(void) {
    long ns[3] = {0};
    FOR_SECONDS(2) {
        work_and_wait(200);
        TIMED(ns[0], sort_deep_down(3, 2000 + rand() % 2000));
        TIMED(ns[1], usleep(1500)); // site: nap
        TIMED(ns[2], SPIN(1000));   // site: rest
    }
    printf("sort %ld\nnap %ld\nrest %ld\n", ns[0], ns[1], ns[2]);
}

static void short_gaps(void) {
    standin_set_kernel_ns(2 * (uint64_t)US);
    FOR_SECONDS(1.5) {
        launch();
        sort_deep_down(0, 60);
    }
}

/* Prints for how long the hidden work outlasted the GPU's, as it does if it loses its core. */
static void hidden(void) {
    enum { KERNEL_NS = 40 * MS };
    long overrun_ns = 0;
    FOR_SECONDS(1.5) {
        standin_set_kernel_ns(KERNEL_NS);
        launch();
        long done_ns = now_ns() + KERNEL_NS;
        SPIN(15000); // site: hidden
        overrun_ns += now_ns() > done_ns ? now_ns() - done_ns : 0;
        cudaDeviceSynchronize();
        SPIN(15000); // site: exposed
    }
    printf("%ld\n", overrun_ns);
}

static void *drain_slowly(void *file) {
    for (char bytes[16 * KIB]; read(*(int *)file, bytes, sizeof bytes) > 0;)
        usleep(1000);
    return NULL;
}

/* A pipe stands in for a slow disk. */
static void checkpoint(void) {
    static char bytes[MIB];
    int ends[2];
    pthread_t reader;
    REQUIRE(!pipe(ends) && !pthread_create(&reader, NULL, drain_slowly, ends));
    for (int step = 0; step < 100; step++) {
        work_and_wait(5000);
        if (step % 10 == 5)
            REQUIRE(write(ends[1], bytes, sizeof bytes) > 0); // site: save
    }
}

static void server(void) {
    int ends[2];
    REQUIRE(!pipe(ends));
    REPEAT(40) {
        poll(&(struct pollfd){ends[0], .events = POLLIN}, 1, 20); // site: request
        work_and_wait(1000);
    }
}

static void *keep_busy(void *unused) {
    while (!is_over)
        sink++;
    return unused;
}

static void crowded(void) {
    cpu_set_t core = {0};
    CPU_SET(sched_getcpu(), &core);
    REQUIRE(!sched_setaffinity(0, sizeof core, &core));
    pthread_t thread;
    REPEAT(4)
    REQUIRE(!pthread_create(&thread, NULL, keep_busy, NULL));
    FOR_SECONDS(2) {
        work_and_wait(100);
        for (int turn = 0; turn < 5000000; turn++) // site: crowded
            sink++;
    }
    is_over = 1;
}

static void round_trip_in(int is_in_middle) {
    static char host[8 * MIB];
    void *device = device_buffer(sizeof host);
    standin_set_kernel_ns(MS);
    REPEAT(40) {
        if (!is_in_middle)
            cudaMemcpy(device, host, sizeof host, COPY_TO_DEVICE);
        LAUNCH_NAMED("before", 1024);
        cudaMemcpy(host, device, sizeof host, COPY_TO_HOST); // site: download
        SPIN(3000);
        if (is_in_middle) {
            cudaMemcpy(device, host, sizeof host, COPY_TO_DEVICE);
            LAUNCH_NAMED("after", 1024);
        }
    }
}

static void round_trip(void) {
    round_trip_in(1);
}

static void pipeline(void) {
    round_trip_in(0);
}

int main(int count, char **arguments) {
    static const struct scenario scenarios[] = {
        SCENARIO(split),      SCENARIO(short_gaps), SCENARIO(hidden),
        SCENARIO(checkpoint), SCENARIO(server),     SCENARIO(crowded),
        SCENARIO(round_trip), SCENARIO(pipeline),   {0}};
    return count == 2 ? run_scenario(scenarios, arguments[1]) : 2;
}
