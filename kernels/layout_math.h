/* The arithmetic that the layout kernels and their reference have in common. */
#pragma once

#include <stdint.h>

#include "anywhere.h"
#include "layout.h"

ANYWHERE struct point point_from_index(size_t index) {
    uint32_t bits = (uint32_t)index;
    struct point point;
    point.temperature = (float)(bits * 0x9e3779b1U);
    for (unsigned i = 0; i < DENSITIES; i++)
        point.densities[i] = (float)(bits * (0x85ebca6bU * (2 * i + 1)));
    return point;
}

/* Averages keep the values in range however often they are taken. Halving is exact, so it makes no
 * difference whether a compiler fuses it with an addition. */
ANYWHERE struct point point_updated(struct point point) {
    for (int i = 0; i < DENSITIES; i++) {
        float density = point.densities[i];
        point.densities[i] = (density + point.temperature) * 0.5F;
        point.temperature = (point.temperature + density * 0.5F) * 0.5F + density * 0.25F;
    }
    return point;
}

ANYWHERE struct point point_gather(const float *first, size_t pitch_floats) {
    struct point point;
    point.temperature = *first;
    for (size_t i = 0; i < DENSITIES; i++)
        point.densities[i] = first[(i + 1) * pitch_floats];
    return point;
}

ANYWHERE void point_scatter(float *first, size_t pitch_floats, struct point point) {
    *first = point.temperature;
    for (size_t i = 0; i < DENSITIES; i++)
        first[(i + 1) * pitch_floats] = point.densities[i];
}
