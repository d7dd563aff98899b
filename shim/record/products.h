/* Adds up the matrix products of each site, shape by shape. */
#pragma once

#include "record/observation.h"

struct product_call {
    const struct observation *seen;
    const void *function;            /* the library's own */
    record_ref sites[PRODUCT_SITES]; /* as in struct product_kind */
    uint16_t capture;                /* 0 for none */
};

/* For a call that has succeeded, on a thread that has its tables. */
void products_record(const struct product_call *call);
