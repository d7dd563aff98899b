/* Fills and launches CUDA graphs on the stand-in: graphs SCENARIO. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"

enum { MODE_RELAXED = 2, DISABLE_TIMING = 2, NON_BLOCKING = 1 };

#define LAUNCH(name, stream)                                                                       \
    REQUIRE(cuLaunchKernel(kernel_named(name), 200, 1, 1, 64, 1, 1, 0, stream, NULL, NULL) == 0)

static void *stream, *side;
static volatile int three = 3;

/* A handle of the driver's lies in no module. */
static void *kernel_named(const char *name) {
    static char *known[8];
    size_t i = 0;
    while (known[i] && strcmp(known[i], name) != 0)
        i++;
    return known[i] ? known[i] : (known[i] = strdup(name));
}

static void *end_capture(void *origin) {
    void *graph;
    REQUIRE(cuStreamEndCapture(origin, &graph) == 0);
    return graph;
}

static NOINLINE void *graph_of(char *kernel) {
    cuStreamBeginCapture_v2(stream, MODE_RELAXED);
    LAUNCH(kernel, stream); // site: single
    return end_capture(stream);
}

static void *instantiated(void *graph) {
    void *executable;
    REQUIRE(cuGraphInstantiateWithFlags(&executable, graph, 0) == 0);
    return executable;
}

static NOINLINE void replay(void *executable, int times) {
    for (int i = 0; i < times; i++)
        REQUIRE(cuGraphLaunch(executable, stream) == 0); // site: replay
    cuStreamSynchronize(stream);
}

static void advance(void) {}

static void runtime(void) {
    void *graph, *executable;
    struct dimensions size = {200, 1, 1};
    cudaLaunchKernel(advance, size, size, NULL, 0, stream);
    cudaStreamBeginCapture(stream, MODE_RELAXED);
    cudaMemsetAsync(NULL, 0, 8, stream); // site: fill
    for (int i = 0; i < three; i++)
        REQUIRE(cudaLaunchKernel(advance, size, size, NULL, 0, stream) == 0); // site: loop
    REQUIRE(cudaLaunchKernel(advance, size, size, NULL, 0, stream) == 0);     // site: last
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiateWithFlags(&executable, graph, 0);
    cuGraphDestroy(graph);
    for (int i = 0; i < 50; i++)
        REQUIRE(cudaGraphLaunch(executable, stream) == 0); // site: runtime
    cudaStreamSynchronize(stream);
}

static void *launch_on_side(void *kernel) {
    LAUNCH(kernel, side);
    return NULL;
}

static void forked(void) {
    void *event;
    pthread_t thread;
    cuEventCreate(&event, DISABLE_TIMING);
    cuStreamBeginCapture_v2(stream, MODE_RELAXED);
    LAUNCH("trunk", stream);
    LAUNCH("outside", side);
    cuEventRecord(event, stream);
    cuStreamWaitEvent(side, event, 0);
    pthread_create(&thread, NULL, launch_on_side, "branch");
    pthread_join(thread, NULL);
    cuEventRecord(event, side);
    cuStreamWaitEvent(stream, event, 0);
    void *graph = end_capture(stream);
    LAUNCH("outside", side);
    replay(instantiated(graph), 7);
}

static void interleaved(void) {
    cuStreamBeginCapture_v2(stream, MODE_RELAXED);
    cuStreamBeginCapture_v2(side, MODE_RELAXED);
    for (int i = 0; i < three; i++)
        LAUNCH("shared", i ? side : stream);
    void *one = end_capture(stream), *two = end_capture(side);
    replay(instantiated(one), 5);
    replay(instantiated(two), 10);
}

static void reused(void) {
    kernel_named("new"); /* so that it takes no freed handle's place */
    void *graph = graph_of("old"), *executable = instantiated(graph);
    uintptr_t handles[] = {(uintptr_t)graph, (uintptr_t)executable};
    replay(executable, 4);
    cuGraphExecDestroy(executable);
    cuGraphDestroy(graph);
    executable = instantiated(graph = graph_of("new"));
    REQUIRE((uintptr_t)graph == handles[0] && (uintptr_t)executable == handles[1]);
    replay(executable, 9);
    instantiated(graph_of("never"));
}

static void updated(void) {
    void *executable = instantiated(graph_of("before")), *empty;
    replay(executable, 4);
    for (int i = 0; i < 100; i++) {
        void *graph = graph_of("after");
        REQUIRE(cuGraphExecUpdate_v2(executable, graph, NULL) == 0);
        cuGraphDestroy(graph);
        replay(executable, 1);
    }
    cuGraphCreate(&empty, 0);
    REQUIRE(cuGraphExecUpdate_v2(executable, empty, NULL) != 0);
    replay(executable, 5);
}

static void built(void) {
    void *graph, *clone, *node;
    struct kernel_node first = {.function = kernel_named("first")};
    struct kernel_node second = {.kernel = kernel_named("second")};
    struct kernel_node stub = {.function = advance};
    cuGraphCreate(&graph, 0);
    REQUIRE(cudaGraphAddKernelNode(&node, graph, NULL, 0, &stub) == 0); // site: node
    cuGraphClone(&clone, graph);
    void *early = instantiated(graph);
    cuGraphAddKernelNode_v2(&node, graph, NULL, 0, &first);
    cuGraphAddKernelNode_v2(&node, clone, NULL, 0, &second);
    cuGraphAddChildGraphNode(&node, clone, NULL, 0, graph_of("child"));
    replay(early, 2);
    replay(instantiated(graph), 3);
    replay(instantiated(clone), 4);
}

static void add_kernel(void *graph, const char *name) {
    void *node;
    struct kernel_node kernel = {.function = kernel_named(name)};
    REQUIRE(cuGraphAddKernelNode_v2(&node, graph, NULL, 0, &kernel) == 0);
}

static void mixed(void) {
    void *graph = graph_of("there");
    REQUIRE(cuStreamBeginCaptureToGraph(stream, graph, NULL, NULL, 0, MODE_RELAXED) == 0);
    LAUNCH("appended", stream);
    add_kernel(graph, "added");
    REQUIRE(end_capture(stream) == graph);
    replay(instantiated(graph), 2);

    cuStreamBeginCapture_v2(stream, MODE_RELAXED);
    LAUNCH("captured", stream);
    add_kernel(standin_graph_of_capture(stream), "added");
    replay(instantiated(end_capture(stream)), 3);
}

static void edited(void) {
    void *graph = graph_of("removed"), *executable = instantiated(graph_of("switched"));
    replay(executable, 1);
    cuGraphNodeSetEnabled(executable, NULL, 0);
    replay(executable, 2);
    cuGraphDestroyNode(graph);
    replay(instantiated(graph), 3);
    replay(instantiated(graph_of("later")), 4);
    void *node, *extended = graph_of("extended");
    cuGraphAddNode_v2(&node, extended, NULL, NULL, 0, NULL);
    replay(instantiated(extended), 5);
}

static void inherited(void) {
    void *executable = instantiated(graph_of("parent"));
    if (fork() == 0) {
        replay(executable, 3);
        exit(0);
    }
    wait(NULL);
    replay(executable, 2);
}

static void broken(void) {
    void *graph;
    cuStreamBeginCapture_v2(stream, 0);
    LAUNCH("lost", stream);
    REQUIRE(cuStreamSynchronize(stream) == 0 || cuStreamEndCapture(stream, &graph) != 0);
    replay(instantiated(graph_of("kept")), 2);
}

static void copied(void) {
    void *executable = instantiated(graph_of("early"));
    replay(executable, 2);
    // NOLINTNEXTLINE(cert-env33-c)
    REQUIRE(system("cp \"$CUDASPY_OUTPUT\"/*.cudaspy \"$SNAPSHOT\"") == 0);
    void *later = instantiated(graph_of("later"));
    replay(executable, 6);
    cuGraphExecDestroy(later);
}

static void long_run(void) {
    standin_set_slowness(0);
    standin_set_kernel_ns(0);
    void *executables[] = {instantiated(graph_of("even")), instantiated(graph_of("odd"))};
    for (int i = 0; i < 300001; i++) {
        cuGraphLaunch(executables[i % 2], stream);
        if (i == 1000)
            cuStreamSynchronize(stream);
    }
}

static void serving(void) {
    void *executable = instantiated(graph_of("served"));
    for (int i = 0;; i++) {
        replay(executable, 1);
        usleep(1000);
        if (i == 200)
            REQUIRE(printf("%d\n", getpid()) > 0 && fflush(stdout) == 0);
    }
}

int main(int count, char **arguments) {
    static const struct scenario scenarios[] = {
        {"runtime", runtime},         {"forked", forked},
        {"interleaved", interleaved}, {"reused", reused},
        {"updated", updated},         {"built", built},
        {"edited", edited},           {"inherited", inherited},
        {"broken", broken},           {"copied", copied},
        {"long", long_run},           {"mixed", mixed},
        {"serving", serving},         {0},
    };
    REQUIRE(count == 2);
    cuStreamCreate(&stream, NON_BLOCKING);
    cuStreamCreate(&side, NON_BLOCKING);
    return run_scenario(scenarios, arguments[1]);
}
