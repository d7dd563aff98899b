/* Frames and places as JSON. One that is NULL gives null. */
#pragma once

#include "base/json_values.h"
#include "frames/trace.h"

json_t *json_frame(const struct frame *frame);

/* Adds "site", "user_site", "backward_node", "backward_site" and "phase" to `object`, and returns
 * it. */
json_t *json_with_place(json_t *object, const struct trace *trace);

/* An object with only those keys. */
json_t *json_place(const struct trace *trace);
