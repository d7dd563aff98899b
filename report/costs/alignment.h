/* What keeps a product from the fastest kernels of its type. */
#pragma once

#include "costs/arithmetic.h"

/* Whether tensor cores compute in that type, and the product is more than a vector's. */
bool product_needs_alignment(const struct product *product, enum arithmetic type);

/* Of a size that is no multiple of 16 bytes. */
struct odd_size {
    uint64_t value; /* 0 if it varies */
    unsigned multiple;
};

typedef LIST(struct odd_size) odd_sizes;

odd_sizes product_odd_sizes(const struct product *product);

/* A large size goes on to a multiple of 64, which also fills the kernels' tiles. */
uint64_t odd_size_padded(struct odd_size size);

/* "50,257 to 50,304 and 5 to 8"; NULL if none of them is fixed. */
const char *odd_sizes_padding_text(odd_sizes sizes);

/* "50,257 × 4,096 × 768", with a batch before that if there is one. */
const char *product_shape_text(const struct product *product);
