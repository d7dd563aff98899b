#include "loads.h"

void loads_reference(struct loads_task task) {
    for (size_t i = 0; i < task.words; i++)
        task.output[i] = ~task.input[i];
}
