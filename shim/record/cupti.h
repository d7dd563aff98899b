/* Finds and opens CUPTI, and states as much of its interface as the shim uses. That part is the
 * same in CUDA 12 and 13. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CUPTI_HAS_SUBSCRIBER = 39 };
enum { CUPTI_DRIVER_CALLS = 1 };
enum { CUPTI_COPY = 1, CUPTI_FILL = 2, CUPTI_KERNEL = 10, CUPTI_PEER_COPY = 22 };
enum { CUPTI_FORCED = 1 };

struct cupti_call {
    uint32_t has_returned;
    const void *unused[5];
    uint32_t context_id;
    uint64_t *own_data;
    uint32_t number;
};

/* All four kinds begin alike. */
struct cupti_activity {
    uint32_t kind, unused[3];
    uint64_t start, end;
    union {
        struct {
            uint32_t unused[3], number;
        } copy_or_fill;
        struct {
            uint32_t unused[7], number;
        } peer_copy;
        struct {
            uint32_t unused[15], number;
            int64_t grid_id;
            const char *name;
        } kernel;
    };
};

typedef void cupti_call_listener(void *unused, int domain, uint32_t id,
                                 const struct cupti_call *call);
typedef void cupti_buffer_giver(uint8_t **buffer, size_t *bytes, size_t *most_records);
typedef void cupti_buffer_taker(void *context, uint32_t stream, uint8_t *buffer, size_t bytes,
                                size_t used);

struct cupti {
    int (*subscribe)(void **subscriber, cupti_call_listener *listener, void *unused);
    int (*unsubscribe)(void *subscriber);
    int (*call_name)(int domain, uint32_t id, const char **name);
    int (*enable_call)(uint32_t is_enabled, void *subscriber, int domain, uint32_t id);
    int (*set_clock)(uint64_t (*clock)(void));
    int (*set_buffers)(cupti_buffer_giver *give, cupti_buffer_taker *take);
    int (*enable)(int kind);
    int (*disable)(int kind);
    int (*flush)(uint32_t flags);
    int (*next_record)(uint8_t *buffer, size_t used, const struct cupti_activity **record);
    void *library;
};

/* Offers each copy that it finds, the likeliest first, until `is_wanted` takes one. Call it without
 * the lock. */
void cupti_find(bool (*is_wanted)(const struct cupti *cupti));
