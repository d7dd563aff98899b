/* The type in which a product is computed, and how fast a device can be at that. */
#pragma once

#include "profile/model.h"

/* Slowest first. */
enum arithmetic {
    MATH_FP64,
    MATH_FP32,
    MATH_BF16X9, /* fp32, emulated on tensor cores */
    MATH_TF32,
    MATH_FP16,
    MATH_BF16,
    MATH_INT8,
    MATH_FP8,
    MATH_FP6,
    MATH_FP4,
    MATH_TYPES
};

extern const char *const arithmetic_names[MATH_TYPES];

/* Equal for types that are as fast as each other, and larger for faster ones. */
unsigned arithmetic_rank(enum arithmetic type);

/* What the call's arguments allow, on whichever device. */
enum arithmetic arithmetic_asked(const struct product *product);

/* What it got on this one, from the kernel of that name. */
enum arithmetic arithmetic_used(const struct product *product, struct card card,
                                const char *kernel);

/* Whether the caller has forbidden any shortcut. */
bool product_is_pedantic(const struct product *product);

/* By the kernel's name. */
bool kernel_uses_tensor_cores(const char *name);

/* A device that is unknown is taken to have them. */
bool card_has_tensor_cores(struct card card, enum arithmetic type);

/* At its highest clocks, and without sparsity. Each is 0 if it is unknown. */
double card_flops_per_ns(struct card card, enum arithmetic type);
double card_bytes_per_ns(struct card card);

/* What a mean call must read and write. */
double product_bytes(const struct product *product);

/* The least time that a mean call could take in that type; 0 if the device is unknown. */
double product_least_ns(const struct product *product, struct card card, enum arithmetic type);

/* Whether it is the memory that sets that time. A device that is unknown is taken to be a usual
 * one. */
bool product_is_bound_by_memory(const struct product *product, struct card card,
                                enum arithmetic type);
