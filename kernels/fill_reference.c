#include "fill.h"

void fill_reference(struct fill_task task) {
    for (size_t i = 0; i < task.bytes; i++)
        task.output[i] = fill_byte(i);
}
