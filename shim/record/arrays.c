#include "record/arrays.h"

#include "base/lock.h"
#include "base/map.h"
#include "common/hash.h"

static struct map element_bytes; /* by handle; a new array replaces one that had its handle */

/* The numbers are those of CUarray_format. The normalised ones come with 1, 2 and 4 channels. */
static uint64_t channel_bytes(uint32_t format) {
    enum { UINT16 = 0x02, UINT32 = 0x03, INT16 = 0x09, INT32 = 0x0a, HALF = 0x10, FLOAT = 0x20 };
    enum { FIRST_NORMALISED = 0xc0, LAST_NORMALISED = 0xcb, CHANNEL_COUNTS = 3 };
    if (format >= FIRST_NORMALISED && format <= LAST_NORMALISED)
        return 1 + (format - FIRST_NORMALISED) / CHANNEL_COUNTS % 2;
    return format == UINT32 || format == INT32 || format == FLOAT  ? 4
           : format == UINT16 || format == INT16 || format == HALF ? 2
                                                                   : 1;
}

/* The runtime gives the bits of four channels. The driver gives two or three sizes, the format and
 * the number of channels. */
static uint64_t described_bytes(const struct api *api, const uint32_t *words) {
    if (api->layer == LAYER_RUNTIME)
        return ((uint64_t)words[0] + words[1] + words[2] + words[3]) / 8;
    const uint32_t *format = words + 2 * (api->pointee_bytes / sizeof(uint64_t) - 1);
    return channel_bytes(format[0]) * format[1];
}

uint64_t arrays_described_bytes(const struct observation *seen) {
    return described_bytes(seen->api, call_pointer(seen->call, 2));
}

void arrays_note(const struct observation *seen) {
    const uintptr_t *array = call_pointer(seen->call, 1);
    const void *source = call_pointer(seen->call, 2);
    if (!array || !source)
        return;
    lock_acquire();
    map_put(&element_bytes, hash_mix(0, *array),
            seen->api->effect == EFFECT_CREATE_ARRAY ? described_bytes(seen->api, source)
                                                     : arrays_element_bytes((uintptr_t)source));
    lock_release();
}

uint64_t arrays_element_bytes(uintptr_t array) {
    if (!array)
        return 1;
    lock_acquire();
    uint64_t bytes = map_get(&element_bytes, hash_mix(0, array));
    lock_release();
    return bytes ? bytes : 1;
}
