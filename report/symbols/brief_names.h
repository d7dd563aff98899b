/* Short names for the instances of templates, which keep the part that tells them apart. */
#pragma once

#include "base/index.h"

/* How many names have each function, and each word among its arguments. All zeroes is none. */
struct name_census {
    struct index names, counts;
};

void name_census_add(struct name_census *census, const char *name);

/* "elementwise_kernel<MulFunctor, float>": without scopes, and without the arguments that all
 * instances in the census share. A name that is short anyway stays as it is. */
const char *name_brief(struct name_census *census, const char *name);

/* In so many columns. The function gives way before its arguments do. */
const char *name_fitted(const char *brief, size_t width);
