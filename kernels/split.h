/* Finds the best split of one node of a decision tree, from histograms of its samples. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { FEATURES = 16, BINS = 32, CLASSES = 3, FEATURES_PER_NODE = 4 };
enum { CANDIDATES = FEATURES_PER_NODE * BINS, HISTOGRAM_CELLS = CANDIDATES * CLASSES };

struct sample {
    uint8_t bins[FEATURES];
    uint8_t label;
};

/* A tree is an array: the root is node 1, and the children of node n are 2n and 2n + 1. */
struct node {
    uint8_t feature, last_left_bin;
    uint8_t labels[2]; /* the majority on each side */
};

/* All zeroes before and after each launch. */
struct split_scratch {
    uint32_t histogram[HISTOGRAM_CELLS];
    uint32_t blocks_done;
};

struct split_task {
    const struct sample *samples;
    const uint32_t *bootstrap; /* indices into `samples` */
    uint32_t bootstrap_count;
    struct node *tree; /* The ancestors of `node` are complete. */
    uint32_t node;
    uint8_t features[FEATURES_PER_NODE];
};

/* With device pointers in `task`. Returns a cudaError_t. */
int split_launch(struct split_task task, struct split_scratch *scratch, int multiprocessors,
                 size_t shared_memory_bytes);

/* The same on the CPU, with the same result to the bit. */
void split_reference(struct split_task task);

#ifdef __cplusplus
}
#endif
