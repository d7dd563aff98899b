#include "scramble.h"

void scramble_reference(struct scramble_task task) {
    if (task.variant == SCRAMBLE_DELETED || (task.variant != SCRAMBLE_KEPT && !task.limit))
        return;
    uint32_t most = task.variant == SCRAMBLE_VALUE_GUARD ? task.limit - 1 : UINT32_MAX;
    for (size_t i = 0; i < task.words; i++) {
        uint32_t hash = scramble_word(i), old = task.output[i];
        task.output[i] = hash <= most ? hash : old;
    }
}
