/* The stand-in's graphs. Each begins with the number of nanoseconds that it takes. */
#include <stdlib.h>

#include "simulation.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

enum { NODE_NS = 2 * US, UPDATE_FAILURE = 910 };

static uint64_t ns_of(const void *graph) {
    return graph ? *(const uint64_t *)graph : 0;
}

int simulation_new_graph(void **graph, uint64_t ns) {
    struct graph *made = *graph = malloc(sizeof *made);
    if (made)
        *made = (struct graph){.ns = ns};
    return made ? 0 : OUT_OF_MEMORY;
}

static int copy_graph(void **copy, const struct graph *graph) {
    int status = simulation_new_graph(copy, 0);
    if (!status && graph)
        *(struct graph *)*copy = *graph;
    return status;
}

int cuGraphCreate(void **graph, unsigned flags) {
    return simulation_new_graph(graph, 0);
}

int cuGraphClone(void **clone, void *graph) {
    return copy_graph(clone, graph);
}

int cuGraphDestroy(void *graph) {
    return simulation_destroy(graph, US);
}

int cuGraphAddKernelNode_v2(void **node, void *graph, void *after, size_t count,
                            const struct kernel_node *kernel) {
    *(uint64_t *)graph += NODE_NS;
    *node = graph;
    return 0;
}

int cuGraphAddChildGraphNode(void **node, void *graph, void *after, size_t count, void *child) {
    *(uint64_t *)graph += ns_of(child);
    *node = graph;
    return 0;
}

int cuGraphAddNode_v2(void **node, void *graph, void *after, void *edges, size_t count,
                      void *parameters) {
    *(uint64_t *)graph += NODE_NS;
    *node = graph;
    return 0;
}

int cuGraphDestroyNode(void *node) {
    *(uint64_t *)node -= NODE_NS;
    return 0;
}

int cuGraphInstantiateWithFlags(void **executable, void *graph, unsigned long long flags) {
    simulation_charge(300 * US);
    return copy_graph(executable, graph);
}

/* Only a graph of the same shape will do. */
int cuGraphExecUpdate_v2(void *executable, void *graph, void *result) {
    return ns_of(executable) == ns_of(graph) ? 0 : UPDATE_FAILURE;
}

int cuGraphNodeSetEnabled(void *executable, void *node, unsigned is_enabled) {
    return 0;
}

int cuGraphLaunch(void *executable, void *stream) {
    simulation_charge(8 * US);
    simulation_run_graph(stream, executable);
    return 0;
}

int cuGraphExecDestroy(void *executable) {
    return simulation_destroy(executable, 30 * US);
}

// NOLINTEND(misc-unused-parameters)
