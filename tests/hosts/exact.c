/* Work whose times only CUPTI can tell apart: exact SCENARIO */
#include <pthread.h>
#include <unistd.h>

#include "shapes.h"

enum { ROUNDS = 200 };

static void *stream;
static char host[64];

#define WORK(name, us)                                                                             \
    do {                                                                                           \
        static char *handle;                                                                       \
        handle = handle ? handle : strdup(name);                                                   \
        standin_set_kernel_ns((uint64_t)(us)*US);                                                  \
        cuLaunchKernel(handle, 132, 1, 1, 64, 1, 1, 0, stream, NULL, NULL);                        \
    } while (0)

static void *captured(void) {
    void *graph, *executable;
    cudaStreamBeginCapture(stream, 0);
    WORK("relax", 100);  // site: first
    WORK("reduce", 300); // site: reduce
    cudaMemsetAsync(host, 0, 8, stream);
    WORK("relax", 500); // site: second
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiateWithFlags(&executable, graph, 0);
    return executable;
}

static void graph(void) {
    void *executable = captured();
    REPEAT(ROUNDS) {
        cudaGraphLaunch(executable, stream);
        cudaStreamSynchronize(stream);
    }
}

/* Nothing waits, so no sample and no wait could tell. */
static void rare(void) {
    REPEAT(ROUNDS) {
        WORK("search", i % 50 == 49 ? 1010 : 10);
        usleep(1500);
    }
}

static void backlog(void) {
    REPEAT(ROUNDS) {
        WORK("steady", 1000);
        WORK("search", i % 20 == 9 ? 500000 : 1000); // site: backlog
    }
}

static void *work_alone(void *is_first) {
    REPEAT(ROUNDS) {
        if (is_first)
            WORK("one", 10); // site: one
        else
            WORK("other", 10); // site: other
        cudaMemcpy(host, host, 8, COPY_TO_HOST);
    }
    return NULL;
}

static void threads(void) {
    pthread_t other;
    REQUIRE(!pthread_create(&other, NULL, work_alone, NULL));
    work_alone(host);
    pthread_join(other, NULL);
}

static void abrupt(void) {
    graph();
    _exit(0);
}

static void long_run(void) {
    void *executable = captured();
    standin_set_slowness(0);
    REPEAT(100000)
    cudaGraphLaunch(executable, stream);
}

int main(int count, char **arguments) {
    static const struct scenario scenarios[] = {SCENARIO(graph),
                                                SCENARIO(rare),
                                                SCENARIO(backlog),
                                                SCENARIO(threads),
                                                SCENARIO(abrupt),
                                                SCENARIO(long_run),
                                                {0}};
    cudaStreamCreate(&stream);
    return count == 2 ? run_scenario(scenarios, arguments[1]) : 2;
}
