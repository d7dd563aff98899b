#include "record/product_forms.h"

#include <string.h>

#include "env/config.h"

enum { MATRIX_A, MATRIX_B, MATRIX_C, MATRICES };

struct matrix {
    uint64_t address, leading;
    bool is_transposed; /* The second of its two sizes lies along memory. */
};

static uint8_t oddities_of(const struct product_shape *shape, const struct matrix matrices[]) {
    enum { ALIGNED_BITS = 128, ALIGNED_BYTES = 16 };
    static const enum product_size axes[MATRICES][2] = {
        {PRODUCT_M, PRODUCT_K}, {PRODUCT_K, PRODUCT_N}, {PRODUCT_M, PRODUCT_N}};
    unsigned oddities = 0;
    for (size_t i = 0; i < MATRICES; i++) {
        enum product_size along = axes[i][matrices[i].is_transposed];
        unsigned bits =
            data_type_bits(i == MATRIX_C ? shape->kind.output_type : shape->kind.input_type);
        if (shape->sizes[along] * bits % ALIGNED_BITS)
            oddities |= 1U << along;
        else if (matrices[i].leading * bits % ALIGNED_BITS)
            oddities |= ODD_STRIDE;
        if (matrices[i].address % ALIGNED_BYTES)
            oddities |= ODD_ADDRESS;
    }
    return (uint8_t)oddities;
}

static uint64_t integer(const struct observation *seen, uint64_t argument) {
    return seen->variant.version == VERSION_WIDE ? argument : (uint32_t)argument;
}

uint64_t product_group_count(const struct observation *seen) {
    const char *operands = seen->api->operands, *count = operands ? strchr(operands, 'G') : NULL;
    return count ? integer(seen, call_argument(seen->call, (unsigned)(count - operands) + 1)) : 1;
}

static uint64_t of_group(const struct observation *seen, char letter, uint64_t argument,
                         uint64_t group) {
    if (!strchr("tumnkABC#", letter))
        return argument;
    bool is_wide = seen->variant.version == VERSION_WIDE && letter != 't' && letter != 'u';
    return is_wide ? ((const uint64_t *)argument)[group] : ((const uint32_t *)argument)[group];
}

static void read_math_mode(struct product_kind *kind, const struct getters *getters,
                           uint64_t handle) {
    int (*get_mode)(uint64_t, int *) = getters->functions[GET_MATH_MODE];
    int mode = 0;
    if (!get_mode || get_mode(handle, &mode) != 0)
        kind->flags |= PRODUCT_MODE_UNKNOWN;
    kind->math_mode = (uint8_t)mode;
}

static void read_arguments(struct product_shape *shape, const struct observation *seen,
                           const struct getters *getters, uint64_t group) {
    enum { FIRST_TENSOR_ALGORITHM = 99, LAST_TENSOR_ALGORITHM = 115 };
    const char *operands = seen->api->operands;
    bool is_grouped = strchr(operands, 'G'), is_vector = false;
    struct product_kind *kind = &shape->kind;
    struct matrix matrices[MATRICES] = {0};
    uint64_t handle = 0;
    kind->input_type = kind->output_type = seen->api->element;
    for (unsigned i = 0; operands[i]; i++) {
        char letter = operands[i];
        uint64_t value = call_argument(seen->call, i + 1);
        value = is_grouped ? of_group(seen, letter, value, group) : value;
        /* clang-format off */
        switch (letter) {
        case 'h': handle = value; break;
        case 'v': is_vector = true; /* falls through */
        case 't': matrices[MATRIX_A].is_transposed = (uint32_t)value; break;
        case 'u': matrices[MATRIX_B].is_transposed = (uint32_t)value; break;
        case 'm': shape->sizes[PRODUCT_M] = integer(seen, value); break;
        case 'n': shape->sizes[PRODUCT_N] = integer(seen, value); break;
        case 'k': shape->sizes[PRODUCT_K] = integer(seen, value); break;
        case '#': shape->sizes[PRODUCT_BATCH] = integer(seen, value); break;
        case 'a': case 'b': case 'c': matrices[letter - 'a'].address = value; break;
        case 'A': case 'B': case 'C': matrices[letter - 'A'].leading = integer(seen, value); break;
        case 'x': kind->input_type = (uint8_t)value; break;
        case 'z': kind->output_type = (uint8_t)value; break;
        case 'p': kind->compute_type = (uint8_t)value; break;
        case 'g':
            if ((int32_t)value >= FIRST_TENSOR_ALGORITHM && (int32_t)value <= LAST_TENSOR_ALGORITHM)
                kind->flags |= PRODUCT_TENSOR_ALGORITHM;
            break;
        default: break;
        }
        /* clang-format on */
    }
    if (is_vector && matrices[MATRIX_A].is_transposed) {
        uint64_t rows = shape->sizes[PRODUCT_M];
        shape->sizes[PRODUCT_M] = shape->sizes[PRODUCT_K];
        shape->sizes[PRODUCT_K] = rows;
    }
    kind->oddities = is_vector ? 0 : oddities_of(shape, matrices);
    if (handle && (kind->input_type == DATA_32F || kind->input_type == DATA_COMPLEX_32F))
        read_math_mode(kind, getters, handle);
}

typedef int attribute_getter(uint64_t descriptor, int attribute, void *value, size_t size,
                             size_t *written);

struct asker {
    attribute_getter *get;
    uint64_t descriptor;
    bool has_failed;
};

static uint64_t ask(struct asker *asker, int attribute, size_t size) {
    uint64_t value = 0;
    size_t written;
    asker->has_failed |= asker->get(asker->descriptor, attribute, &value, size, &written) != 0;
    return value;
}

/* The result is D, which may lie apart from C. */
static bool read_descriptors(struct product_shape *shape, const struct call_frame *call,
                             const struct getters *getters) {
    enum { COMPUTE_TYPE = 0, TRANSPOSES_A = 3, TRANSPOSES_B = 4 };
    enum { TYPE, ORDER, ROWS, COLUMNS, LEADING, BATCH, ORDER_BY_ROWS = 1 };
    static const unsigned arguments[MATRICES] = {4, 6, 11}; /* Each has its layout next. */
    struct asker product = {getters->functions[GET_PRODUCT_ATTRIBUTE], call_argument(call, 2),
                            false},
                 layout = {.get = getters->functions[GET_LAYOUT_ATTRIBUTE]};
    if (!product.get || !layout.get)
        return false;
    shape->kind.compute_type = (uint8_t)ask(&product, COMPUTE_TYPE, sizeof(uint32_t));
    bool transposes[MATRICES] = {ask(&product, TRANSPOSES_A, sizeof(uint32_t)),
                                 ask(&product, TRANSPOSES_B, sizeof(uint32_t))};
    struct matrix matrices[MATRICES];
    for (size_t i = 0; i < MATRICES; i++) {
        layout.descriptor = call_argument(call, arguments[i] + 1);
        bool is_by_rows = ask(&layout, ORDER, sizeof(uint32_t)) == ORDER_BY_ROWS;
        matrices[i] =
            (struct matrix){call_argument(call, arguments[i]),
                            ask(&layout, LEADING, sizeof(uint64_t)), transposes[i] != is_by_rows};
        if (i == MATRIX_A) {
            shape->kind.input_type = (uint8_t)ask(&layout, TYPE, sizeof(uint32_t));
            shape->sizes[PRODUCT_K] =
                ask(&layout, transposes[i] ? ROWS : COLUMNS, sizeof(uint64_t));
        }
    }
    shape->kind.output_type = (uint8_t)ask(&layout, TYPE, sizeof(uint32_t));
    shape->sizes[PRODUCT_M] = ask(&layout, ROWS, sizeof(uint64_t));
    shape->sizes[PRODUCT_N] = ask(&layout, COLUMNS, sizeof(uint64_t));
    shape->sizes[PRODUCT_BATCH] = ask(&layout, BATCH, sizeof(uint32_t));
    shape->kind.oddities = oddities_of(shape, matrices);
    return !product.has_failed && !layout.has_failed;
}

bool product_shape_of(struct product_shape *shape, const struct observation *seen,
                      const struct getters *getters, uint64_t group) {
    *shape = (struct product_shape){
        {.flags = config.forbids_tf32 ? PRODUCT_TF32_FORBIDDEN : 0, .api = api_id(seen->api)},
        {[PRODUCT_N] = 1, [PRODUCT_BATCH] = 1}};
    if (!seen->api->operands)
        return read_descriptors(shape, seen->call, getters);
    read_arguments(shape, seen, getters, group);
    return true;
}
