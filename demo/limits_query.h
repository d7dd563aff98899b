/* A launch helper's question to the device, asked in four ways. Two of them are the bug. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum query { QUERY_PROPERTIES, QUERY_CLOCK_RATE, QUERY_ATTRIBUTE, QUERY_CACHED };

#define QUERY_USAGE "--query properties|clock-rate|attribute|cached"

struct device_limits {
    size_t shared_memory_bytes;
    int multiprocessors;
};

/* Or a usage error. */
enum query query_named(const char *name);

struct device_limits device_limits(enum query query, int device);

#ifdef __cplusplus
}
#endif
