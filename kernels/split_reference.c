#include "split_math.h"

void split_reference(struct split_task task) {
    uint32_t histogram[HISTOGRAM_CELLS] = {0};
    for (uint32_t i = 0; i < task.bootstrap_count; i++) {
        const struct sample *sample = &task.samples[task.bootstrap[i]];
        if (sample_reaches(task.tree, task.node, sample))
            for (int slot = 0; slot < FEATURES_PER_NODE; slot++)
                histogram[histogram_cell(&task, slot, sample)]++;
    }
    double best_score = -1;
    for (int candidate = 0; candidate < CANDIDATES; candidate++) {
        struct node node;
        double score = score_candidate(&task, histogram, candidate, &node);
        if (score > best_score) {
            best_score = score;
            task.tree[task.node] = node;
        }
    }
}
