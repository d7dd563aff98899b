/* The arithmetic that the split kernel and its reference have in common. */
#pragma once

#include <stdbool.h>

#include "anywhere.h"
#include "split.h"

ANYWHERE uint32_t tree_step(const struct node *tree, uint32_t node, const struct sample *sample) {
    return 2 * node + (sample->bins[tree[node].feature] > tree[node].last_left_bin);
}

ANYWHERE bool sample_reaches(const struct node *tree, uint32_t node, const struct sample *sample) {
    uint32_t at = 1;
    while (2 * at <= node)
        at = tree_step(tree, at, sample);
    return at == node;
}

ANYWHERE int histogram_cell(const struct split_task *task, int slot, const struct sample *sample) {
    return (slot * BINS + sample->bins[task->features[slot]]) * CLASSES + sample->label;
}

/* Higher for a lower Gini impurity. Sums are integers, so every processor rounds alike. */
ANYWHERE double score_candidate(const struct split_task *task, const uint32_t *histogram,
                                int candidate, struct node *node) {
    int slot = candidate / BINS, last_left_bin = candidate % BINS;
    uint64_t counts[2][CLASSES] = {{0}};
    for (int bin = 0; bin < BINS; bin++)
        for (int label = 0; label < CLASSES; label++)
            for (int side = 0; side < 2; side++) /* Constant indices keep it in registers. */
                counts[side][label] += side == (bin > last_left_bin)
                                           ? histogram[(slot * BINS + bin) * CLASSES + label]
                                           : 0;

    double score = 0;
    node->feature = task->features[slot];
    node->last_left_bin = (uint8_t)last_left_bin;
    for (int side = 0; side < 2; side++) {
        uint64_t total = 0, squares = 0, most = 0;
        int majority = 0;
        for (int label = 0; label < CLASSES; label++) {
            total += counts[side][label];
            squares += counts[side][label] * counts[side][label];
            majority = counts[side][label] > most ? label : majority;
            most = counts[side][label] > most ? counts[side][label] : most;
        }
        node->labels[side] = (uint8_t)majority;
        score += total ? (double)squares / (double)total : 0;
    }
    return score;
}
