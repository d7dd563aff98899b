/* The parts of the JSON report. A summary that is NULL gives null. */
#pragma once

#include "analysis/report.h"
#include "render/json/places.h"

/* calls.c */
json_t *json_apis(const struct run *run); /* in the order of the run's */
json_t *json_cuda_start(starting_call_list starts);
json_t *json_lines(const struct ledger *ledger);
json_t *json_failures(failure_list failures);

/* host.c */
json_t *json_host(const struct host_summary *host, struct symbolizer *symbolizer);
json_t *json_host_state(const struct site *site);

/* gpu.c */
json_t *json_gpu(const struct gpu_summary *gpu, struct symbolizer *symbolizer);
json_t *json_stalls(total_list stalls, struct symbolizer *symbolizer);
json_t *json_work(const struct ledger *ledger, bool of_kernels);
json_t *json_graphs(const struct ledger *ledger);

/* matmuls.c */
json_t *json_matmuls(const struct ledger *ledger);
json_t *json_utilisation(struct utilisation utilisation);

/* memory.c */
json_t *json_memory(const struct report *report);

/* steps.c */
json_t *json_run_steps(const struct run_steps *steps);
json_t *json_regions(const struct ledger *ledger);
json_t *json_ranks(const struct ranks *ranks);
