#include "limits_query.h"

#include <string.h>

#include "common.h"

enum { MAX_DEVICES = 64 };

enum query query_named(const char *name) {
    static const char *const names[] = {"properties", "clock-rate", "attribute", "cached"};
    for (enum query query = QUERY_PROPERTIES; name && query <= QUERY_CACHED; query++)
        if (strcmp(name, names[query]) == 0)
            return query;
    demo_exit(EXIT_USAGE, "expected " QUERY_USAGE);
}

static struct device_limits from_properties(int device) {
    struct cudaDeviceProp properties;
    CHECK(cudaGetDeviceProperties(&properties, device));
    return (struct device_limits){properties.sharedMemPerBlock, properties.multiProcessorCount};
}

static struct device_limits from_attributes(int device) {
    int shared_memory_bytes, multiprocessors;
    CHECK(cudaDeviceGetAttribute(&shared_memory_bytes, cudaDevAttrMaxSharedMemoryPerBlock, device));
    CHECK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
    return (struct device_limits){(size_t)shared_memory_bytes, multiprocessors};
}

/* As a helper does that fetches all that any of its callers might want. */
static struct device_limits with_clock_rate(int device) {
    int kilohertz;
    CHECK(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, device));
    return from_attributes(device);
}

static struct device_limits from_cache(int device) {
    static struct device_limits known[MAX_DEVICES];
    if (!known[device].multiprocessors)
        known[device] = from_properties(device);
    return known[device];
}

struct device_limits device_limits(enum query query, int device) {
    switch (query) {
    case QUERY_PROPERTIES:
        return from_properties(device);
    case QUERY_CLOCK_RATE:
        return with_clock_rate(device);
    case QUERY_ATTRIBUTE:
        return from_attributes(device);
    default:
        return from_cache(device);
    }
}
