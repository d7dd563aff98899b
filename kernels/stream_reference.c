#include "stream.h"

void stream_reference(struct stream_task task) {
    for (size_t i = 0; i < task.words; i++)
        task.output[i] = ~task.input[i];
}
