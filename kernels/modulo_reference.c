#include "modulo.h"

void modulo_reference(struct modulo_task task) {
    int rounds = task.is_compute_bound ? MODULO_ROUNDS : 1;
    for (size_t i = 0; i < task.words; i++) {
        uint32_t word = task.input[i], digest = 0;
        for (int round = 0; round < rounds; round++, word = modulo_successor(word))
            digest ^= task.is_signed ? (uint32_t)((int32_t)word % (int32_t)task.divisor)
                                     : word % task.divisor;
        task.output[i] = digest;
    }
}
