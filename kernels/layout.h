/* Writes or updates a grid of six-float points, as an array of structs or a struct of arrays. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { DENSITIES = 5, POINT_FIELDS = 1 + DENSITIES };

struct point {
    float temperature;
    float densities[DENSITIES];
};

enum layout_variant {
    LAYOUT_AOS_BY_FIELD,
    LAYOUT_AOS_BY_STRUCT,
    LAYOUT_AOS_ALIGNED, /* by struct, and the compiler knows that it is aligned to 8 bytes */
    LAYOUT_AOS_STAGED,  /* through shared memory */
    LAYOUT_SOA,
    LAYOUT_SOA_VECTORISED,
    LAYOUT_VARIANTS
};

struct layout_task {
    enum layout_variant variant;
    bool updates;  /* Reads each point first. Otherwise a point is made from its index. */
    float *floats; /* layout_floats() of them, aligned to 16 bytes */
    size_t points;
};

static inline bool layout_is_soa(enum layout_variant variant) {
    return variant == LAYOUT_SOA || variant == LAYOUT_SOA_VECTORISED;
}

/* From one field's array to the next, so that each starts on a 128-byte cache line. */
static inline size_t layout_pitch_floats(size_t points) {
    return (points + 31) / 32 * 32;
}

static inline size_t layout_floats(enum layout_variant variant, size_t points) {
    return POINT_FIELDS * (layout_is_soa(variant) ? layout_pitch_floats(points) : points);
}

/* With a device pointer in `task`. Returns a cudaError_t. */
int layout_launch(struct layout_task task, int multiprocessors);

/* The same on the CPU, with the same result to the bit. */
void layout_reference(struct layout_task task);

#ifdef __cplusplus
}
#endif
