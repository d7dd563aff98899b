/* CUDASPY_CACHE: answers repeated queries of the slow device attributes from memory. It sits on
 * the driver's function, beneath every runtime. */
#pragma once

#include "intercept/hooks.h"
#include "process/config.h"

uint64_t cache_query(const struct call_frame *call, const struct hook *hook);

/* A forked child must hear from the driver that it cannot use CUDA. */
void cache_reset(void);

static inline bool cache_serves(const struct api *api) {
    return api == &api_table[API_cuDeviceGetAttribute] && config.cache;
}

/* Makes the call that the host asked for, unless the cache may answer it. */
static inline uint64_t cache_or_forward(const struct call_frame *call, const struct hook *hook) {
    if (cache_serves(hook->api))
        return cache_query(call, hook);
    return call_forward(call, hook->target, hook->api->words);
}
