/* The report as JSON. docs/json.md describes the keys, none of which may ever go. */
#pragma once

#include "base/json_values.h"
#include "render/render.h"

/* The document of `--format json`. */
json_t *json_report(const struct report *report);

/* Its parts. A frame, a trace or a summary that is NULL gives null. */
json_t *json_frame(const struct frame *frame);
json_t *json_api(const struct api_total *api);
json_t *json_apis(const struct run *run); /* in the order of the run's */
json_t *json_run_steps(const struct run_steps *steps);
json_t *json_gpu(const struct gpu_summary *gpu);
json_t *json_cuda_start(starting_call_list starts);
json_t *json_lines(costly_line_list lines);
json_t *json_failures(failure_list failures);

/* Adds "site", "user_site", "backward_node" and "backward_site" to `object`, and returns it. */
json_t *json_with_place(json_t *object, const struct trace *trace);

/* An object with only those keys. */
json_t *json_place(const struct trace *trace);
