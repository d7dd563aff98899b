#include "layout_math.h"

void layout_reference(struct layout_task task) {
    bool is_soa = layout_is_soa(task.variant);
    size_t pitch_floats = is_soa ? layout_pitch_floats(task.points) : 1;
    for (size_t i = 0; i < task.points; i++) {
        float *first = task.floats + (is_soa ? i : i * POINT_FIELDS);
        point_scatter(first, pitch_floats,
                      task.updates ? point_updated(point_gather(first, pitch_floats))
                                   : point_from_index(i));
    }
}
