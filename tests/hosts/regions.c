/* Enters regions through the functions that the shim exports. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"

void *cudaspy_region_begin(void) __attribute__((weak));
void cudaspy_region_counts(void *entry, uint64_t counts[6]) __attribute__((weak));
void cudaspy_region_end(void *entry, const char *name) __attribute__((weak));

static void sync_times(int times) {
    for (int i = 0; i < times; i++)
        cudaDeviceSynchronize();
}

static uint64_t syncs_in(void *entry) {
    uint64_t counts[6];
    cudaspy_region_counts(entry, counts);
    return counts[1];
}

static void in_thread(void *(*function)(void *), void *argument) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, function, argument) == 0);
    pthread_join(thread, NULL);
}

static void no_cuda(void) {
    cudaspy_region_end(cudaspy_region_begin(), "early");
}

static void any_order(void) {
    no_cuda();
    void *first = cudaspy_region_begin();
    sync_times(1);
    void *second = cudaspy_region_begin();
    sync_times(2);
    REQUIRE(syncs_in(first) == 3 && syncs_in(second) == 2);
    cudaspy_region_end(first, "first");
    void *unnamed = cudaspy_region_begin();
    cudaspy_region_end(first, "twice");
    cudaspy_region_end(NULL, "never");
    sync_times(4);
    REQUIRE(syncs_in(unnamed) == 4);
    cudaspy_region_end(unnamed, NULL);
    cudaspy_region_end(second, "second");
}

static void *sync_and_end(void *entry) {
    sync_times(2);
    cudaspy_region_end(entry, "main");
    return NULL;
}

static void *sync_in_own_region(void *unused) {
    void *entry = cudaspy_region_begin();
    sync_times(5);
    cudaspy_region_end(entry, "own");
    return unused;
}

static void threads(void) {
    void *entry = cudaspy_region_begin();
    in_thread(sync_in_own_region, NULL);
    in_thread(sync_and_end, entry);
}

static void *enter_often(void *unused) {
    for (int i = 0; i < 20000; i++)
        sync_in_own_region(NULL);
    return unused;
}

static void racing(void) {
    pthread_t racers[4];
    for (int i = 0; i < 4; i++)
        REQUIRE(pthread_create(&racers[i], NULL, enter_often, NULL) == 0);
    for (int i = 0; i < 4; i++)
        pthread_join(racers[i], NULL);
}

static void long_run(void) {
    for (int i = 0; i < 1000000; i++) {
        void *entry = cudaspy_region_begin();
        sync_times(i == 2 || i == 999999 ? 2 : 1);
        for (int extra = 0; i == 400000 && extra < 6; extra++)
            cudaStreamSynchronize(NULL);
        cudaspy_region_end(entry, "step");
    }
}

static void forks(void) {
    void *entry = cudaspy_region_begin();
    sync_times(3);
    pid_t child = fork();
    sync_times(child ? 1 : 2);
    cudaspy_region_end(entry, "both");
    int status = 0;
    REQUIRE(!child || (waitpid(child, &status, 0) == child && status == 0));
}

static void numbered(void) {
    sync_times(1);
    for (int i = 0; i < 100000; i++) {
        char name[32];
        snprintf(name, sizeof name, "step %d", i);
        cudaspy_region_end(cudaspy_region_begin(), name);
    }
    cudaspy_region_end(cudaspy_region_begin(), "late");
}

/* Every step leaves an entry open, and has one that it closes. */
static void crowd(void) {
    enum { STEPS = 100 };
    void *leaked[STEPS];
    for (int step = 0; step < STEPS; step++) {
        leaked[step] = cudaspy_region_begin();
        void *entry = cudaspy_region_begin();
        sync_times(step == 70 ? 5000 : 2);
        cudaspy_region_end(entry, "step");
        sync_times(1);
    }
    REQUIRE(syncs_in(leaked[STEPS - 1]) == 3);
    for (int step = 0; step < STEPS; step++)
        cudaspy_region_end(leaked[step], step ? "leaked" : "first");
}

static void odd_name(void) {
    void *entry = cudaspy_region_begin();
    sync_times(1);
    cudaspy_region_end(entry, "<b>|\033[2J\n\xff");
}

int main(int count, char **arguments) {
    static const struct scenario scenarios[] = {{"no_cuda", no_cuda},   {"any_order", any_order},
                                                {"threads", threads},   {"racing", racing},
                                                {"long_run", long_run}, {"forks", forks},
                                                {"numbered", numbered}, {"odd_name", odd_name},
                                                {"crowd", crowd},       {0}};
    REQUIRE(count == 2 && cudaspy_region_begin);
    standin_set_slowness(0);
    return run_scenario(scenarios, arguments[1]);
}
