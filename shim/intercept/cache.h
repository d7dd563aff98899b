/* CUDASPY_CACHE: answers repeated queries of the slow device attributes from memory. It sits on
 * the driver's function, beneath every runtime. */
#pragma once

#include "intercept/hooks.h"
#include "process/config.h"

uint64_t cache_query(const struct call_frame *call, struct hook hook);

/* A forked child must hear from the driver that it cannot use CUDA. */
void cache_reset(void);

/* Makes the call that the host asked for, unless the cache may answer it. */
static inline uint64_t cache_or_forward(const struct call_frame *call, struct hook hook) {
    if (hook.api == &api_table[API_cuDeviceGetAttribute] && config.cache)
        return cache_query(call, hook);
    return call_forward(call, hook.target, hook.api->words);
}
