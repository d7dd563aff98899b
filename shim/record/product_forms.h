/* Reads the shape and the types of a product from the arguments of a call that has succeeded. */
#pragma once

#include "modules/getters.h"
#include "record/observation.h"

struct product_shape {
    struct product_kind kind; /* without its sites */
    uint64_t sizes[PRODUCT_SIZES];
};

/* Only a grouped call has several. */
uint64_t product_group_count(const struct observation *seen);

/* False if the library cannot be asked about its descriptors. */
bool product_shape_of(struct product_shape *shape, const struct observation *seen,
                      const struct getters *getters, uint64_t group);
