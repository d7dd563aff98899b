#include "kernels/footprint.h"

/* The threads may start at slightly different places in long rows, as in a triangle. */
static bool is_about(uint64_t step, uint64_t stride) {
    enum { TOLERANCE_DIVISOR = 256 };
    return number_magnitude(step - stride) <= stride / TOLERANCE_DIVISOR;
}

/* Lanes that share an address count as one. */
static uint64_t usual_stride(const uint64_t addresses[], size_t count) {
    uint64_t leader = 0;
    size_t lead = 0, steps = 0, votes = 0;
    for (size_t i = 1; i < count; i++) {
        uint64_t step = number_magnitude(addresses[i] - addresses[i - 1]);
        leader = step && !lead ? step : leader;
        lead += !step ? 0 : is_about(step, leader) ? 1 : (size_t)-1;
        steps += step != 0;
    }
    for (size_t i = 1; i < count; i++)
        votes += is_about(number_magnitude(addresses[i] - addresses[i - 1]), leader);
    return 4 * votes >= 3 * steps ? leader : 0;
}

/* They are mostly in order, and qsort() is slow to start. */
static void sort_addresses(uint64_t addresses[], size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint64_t moved = addresses[i];
        size_t k = i;
        for (; k && (int64_t)addresses[k - 1] > (int64_t)moved; k--)
            addresses[k] = addresses[k - 1];
        addresses[k] = moved;
    }
}

struct footprint footprint_of(const struct event *access) {
    uint64_t addresses[LANES];
    size_t count = 0;
    for (unsigned lane = 0; lane < LANES; lane++)
        if (access->lanes >> lane & 1)
            addresses[count++] = access->value.is_known ? value_in(&access->value, lane)
                                                        : (uint64_t)lane * access->bytes;
    struct footprint footprint = {.stride = usual_stride(addresses, count)};
    sort_addresses(addresses, count);
    /* Counting from the lowest address leaves alignment aside, which a guess cannot know. */
    uint32_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += !i || addresses[i] != addresses[i - 1] ? access->bytes : 0;
        footprint.sectors += !i || (addresses[i] - addresses[0]) / SECTOR_BYTES !=
                                       (addresses[i - 1] - addresses[0]) / SECTOR_BYTES;
    }
    footprint.needed_sectors = (bytes + SECTOR_BYTES - 1) / SECTOR_BYTES;
    return footprint;
}
