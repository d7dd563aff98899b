#include "costs/arithmetic.h"

#include <math.h>

#include "base/text.h"

const char *const arithmetic_names[MATH_TYPES] = {"fp64", "fp32", "bf16x9", "tf32", "fp16",
                                                  "bf16", "int8", "fp8",    "fp6",  "fp4"};

unsigned arithmetic_rank(enum arithmetic type) {
    return type == MATH_BF16 ? MATH_FP16 : type == MATH_FP8 || type == MATH_FP6 ? MATH_INT8 : type;
}

/* As cublasComputeType_t and cublasMath_t number them. */
enum {
    COMPUTE_16F_PEDANTIC = 65,
    COMPUTE_32F_PEDANTIC = 69,
    COMPUTE_FAST_16F = 74,
    COMPUTE_FAST_16BF = 75,
    COMPUTE_FAST_TF32 = 77,
    COMPUTE_EMULATED_32F = 78,

    MODE_MASK = 7,
    MODE_TENSOR_OP = 1,
    MODE_PEDANTIC = 2,
    MODE_TF32 = 3,
    MODE_EMULATED_32F = 4,
};

bool product_is_pedantic(const struct product *product) {
    return product->kind.compute_type == COMPUTE_32F_PEDANTIC ||
           product->kind.compute_type == COMPUTE_16F_PEDANTIC ||
           (product->kind.math_mode & MODE_MASK) == MODE_PEDANTIC;
}

static enum arithmetic asked_of_floats(const struct product *product) {
    struct product_kind kind = product->kind;
    unsigned mode = kind.math_mode & MODE_MASK;
    if (kind.compute_type == COMPUTE_FAST_16F || kind.compute_type == COMPUTE_FAST_16BF)
        return kind.compute_type == COMPUTE_FAST_16F ? MATH_FP16 : MATH_BF16;
    if (kind.compute_type == COMPUTE_32F_PEDANTIC)
        return MATH_FP32;
    if (kind.compute_type == COMPUTE_FAST_TF32 || mode == MODE_TF32)
        return kind.flags & PRODUCT_TF32_FORBIDDEN ? MATH_FP32 : MATH_TF32;
    return kind.compute_type == COMPUTE_EMULATED_32F || mode == MODE_EMULATED_32F ? MATH_BF16X9
           : mode == MODE_TENSOR_OP                                               ? MATH_FP16
                                                                                  : MATH_FP32;
}

enum arithmetic arithmetic_asked(const struct product *product) {
    /* clang-format off */
    switch (product->kind.input_type) {
    case DATA_64F: case DATA_COMPLEX_64F:             return MATH_FP64;
    case DATA_16F: case DATA_COMPLEX_16F:             return MATH_FP16;
    case DATA_16BF: case DATA_COMPLEX_16BF:           return MATH_BF16;
    case DATA_8I: case DATA_8U: case DATA_COMPLEX_8I: return MATH_INT8;
    case DATA_8F_E4M3: case DATA_8F_E5M2:             return MATH_FP8;
    case DATA_6F_E2M3: case DATA_6F_E3M2:             return MATH_FP6;
    case DATA_4F:                                     return MATH_FP4;
    default:                                          return asked_of_floats(product);
    }
    /* clang-format on */
}

bool kernel_uses_tensor_cores(const char *name) {
    static const char *const marks[] = {"tf32",   "tensorop", "s1688", "s16816", "h1688",
                                        "h16816", "s884",     "h884",  "wmma",   "f16f16",
                                        "bf16",   "e4m3",     "i8i8",  NULL};
    return contains_any(name, marks) && !strstr(name, "ffma") && !strstr(name, "simt");
}

/* Where the arguments leave it to the library, or the environment may have, the name decides. */
enum arithmetic arithmetic_used(const struct product *product, struct card card,
                                const char *kernel) {
    enum arithmetic type = arithmetic_asked(product);
    if (type == MATH_TF32 && !card_has_tensor_cores(card, MATH_TF32))
        return MATH_FP32;
    if (type == MATH_FP32 && kernel_uses_tensor_cores(kernel))
        return card_has_tensor_cores(card, MATH_TF32) ? MATH_TF32 : MATH_FP16;
    return type;
}

/* FLOPs of one multiprocessor in a cycle, worked out from NVIDIA's data sheets. The first row that
 * fits counts. A GeForce card has half the rate where it adds up in fp32, as frameworks do. */
/* clang-format off */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that reads best */
static const struct rates {
    uint32_t capability;
    const char *name; /* a part of it; NULL for any */
    uint16_t fp64, fp32, tf32, half, byte;
} rates[] = {
    {60, NULL, 64, 128, 0, 0, 0},
    {61, NULL, 8, 256, 0, 0, 0},
    {70, NULL, 64, 128, 0, 1024, 0},
    {75, "GTX", 4, 128, 0, 0, 0},
    {75, "GeForce", 4, 128, 0, 512, 2048},
    {75, NULL, 4, 128, 0, 1024, 2048},
    {80, NULL, 128, 128, 1024, 2048, 4096},
    {86, "GeForce", 4, 256, 256, 512, 2048},
    {86, NULL, 4, 256, 512, 1024, 2048},
    {89, "GeForce", 4, 256, 256, 512, 2048},
    {89, NULL, 4, 256, 512, 1024, 2048},
    {90, "H200", 256, 256, 2048, 4096, 8192},
    {90, "H20", 8, 256, 512, 1024, 2048},
    {90, NULL, 256, 256, 2048, 4096, 8192},
    {100, NULL, 128, 256, 4096, 8192, 16384},
    {120, "GeForce", 4, 256, 256, 512, 2048},
    {120, NULL, 4, 256, 512, 1024, 2048},
};
/* clang-format on */

static const struct rates *rates_of(struct card card) {
    for (const struct rates *row = rates; row < rates + COUNT_OF(rates); row++)
        if (row->capability == card.capability && (!row->name || strstr(card.name, row->name)))
            return row;
    return NULL;
}

static double tensor_rate(const struct rates *row, enum arithmetic type) {
    return type == MATH_BF16X9               ? (row->tf32 ? row->half / 9.0 : 0)
           : type == MATH_TF32               ? row->tf32
           : type == MATH_BF16 && !row->tf32 ? 0
           : type <= MATH_BF16               ? row->half
           : type == MATH_FP4                ? 2 * row->byte
                                             : row->byte;
}

bool card_has_tensor_cores(struct card card, enum arithmetic type) {
    enum { FIRST_WITH_ANY = 70 };
    const struct rates *row = rates_of(card);
    return row ? tensor_rate(row, type) > 0 : !card.capability || card.capability >= FIRST_WITH_ANY;
}

double card_flops_per_ns(struct card card, enum arithmetic type) {
    const struct rates *row = rates_of(card);
    if (!row)
        return 0;
    double rate = type == MATH_FP64   ? row->fp64
                  : type == MATH_FP32 ? row->fp32
                                      : fmax(tensor_rate(row, type), row->fp32);
    return rate * card.multiprocessors * card.clock_khz / 1e6;
}

/* The memory moves data twice in a cycle. */
double card_bytes_per_ns(struct card card) {
    return 2.0 * card.memory_clock_khz * card.memory_bus_bits / 8 / 1e6;
}

double product_bytes(const struct product *product) {
    double m = (double)product->sizes[PRODUCT_M], n = (double)product->sizes[PRODUCT_N],
           k = (double)product->sizes[PRODUCT_K], batch = (double)product->sizes[PRODUCT_BATCH];
    double bits = (m + n) * k * data_type_bits(product->kind.input_type) +
                  m * n * data_type_bits(product->kind.output_type);
    /* A shape that varies is the largest. */
    double part = product->varied_sizes ? fmin(1, product->flops / (2 * m * n * k * batch)) : 1;
    return part * batch * bits / 8;
}

double product_least_ns(const struct product *product, struct card card, enum arithmetic type) {
    double flops = card_flops_per_ns(card, type), bytes = card_bytes_per_ns(card);
    return flops && bytes ? fmax(product->flops / flops, product_bytes(product) / bytes) : 0;
}

bool product_is_bound_by_memory(const struct product *product, struct card card,
                                enum arithmetic type) {
    double flops = card_flops_per_ns(card, type), bytes = card_bytes_per_ns(card);
    double flops_per_byte = flops && bytes ? flops / bytes : type <= MATH_FP32 ? 20 : 200;
    return product->flops < flops_per_byte * product_bytes(product);
}
