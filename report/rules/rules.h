/* The list of all rules. */
#pragma once

#include "engine/rule.h"

/* In order of precedence: a site belongs to the first rule that flags it. */
#define RULES(X)                                                                                   \
    X(allocation_retry)                                                                            \
    X(compile_in_loop)                                                                             \
    X(device_properties_in_loop)                                                                   \
    X(slow_attribute_in_loop)                                                                      \
    X(slow_query_in_loop)                                                                          \
    X(allocation_churn)                                                                            \
    X(pinned_memory_churn)                                                                         \
    X(pool_release)                                                                                \
    X(object_churn)                                                                                \
    X(default_stream_barrier)                                                                      \
    X(sync_waits_for_others)                                                                       \
    X(cpu_round_trip)                                                                              \
    X(sync_in_loop)                                                                                \
    X(small_copies_in_loop)                                                                        \
    X(pageable_async_copy)                                                                         \
    X(repeated_slow_call)                                                                          \
    X(gridid_as_index)                                                                             \
    X(contended_atomics)                                                                           \
    X(uncoalesced_access)                                                                          \
    X(local_memory)                                                                                \
    X(variable_division)                                                                           \
    X(accidental_double)                                                                           \
    X(narrow_store)                                                                                \
    X(gc_pause)                                                                                    \
    X(gil_contention)                                                                              \
    X(cpu_oversubscribed)                                                                          \
    X(blocking_io)                                                                                 \
    X(gpu_starved)                                                                                 \
    X(launch_bound)                                                                                \
    X(no_tensor_cores)                                                                             \
    X(misaligned_matmul)                                                                           \
    X(layout_conversion)                                                                           \
    X(unfused_attention)                                                                           \
    X(low_occupancy)                                                                               \
    X(oversized_grid)                                                                              \
    X(underfilled_grid)                                                                            \
    X(kernel_fault)                                                                                \
    X(out_of_memory)                                                                               \
    X(memory_growth)                                                                               \
    X(limit_exceeded)                                                                              \
    X(slower_matmul)                                                                               \
    X(step_growth)                                                                                 \
    X(step_slowdown)

#define DECLARE_RULE(name) extern const struct rule name;
RULES(DECLARE_RULE)
#undef DECLARE_RULE

/* In that order. Ends with NULL. */
extern const struct rule *const rules[];
