#include "costs/alignment.h"

#include "base/text.h"

bool product_needs_alignment(const struct product *product, enum arithmetic type) {
    enum { LEAST_SIZE = 16 };
    return type > MATH_FP32 && product->sizes[PRODUCT_M] >= LEAST_SIZE &&
           product->sizes[PRODUCT_N] >= LEAST_SIZE && product->sizes[PRODUCT_K] >= LEAST_SIZE;
}

odd_sizes product_odd_sizes(const struct product *product) {
    enum { ALIGNED_BITS = 128 };
    unsigned input = data_type_bits(product->kind.input_type),
             output = data_type_bits(product->kind.output_type);
    odd_sizes sizes = {0};
    for (unsigned size = PRODUCT_M; size <= PRODUCT_K; size++)
        if (product->kind.oddities >> size & 1)
            LIST_ADD(sizes,
                     (struct odd_size){product->varied_sizes >> size & 1 ? 0 : product->sizes[size],
                                       ALIGNED_BITS / (input < output ? input : output)});
    return sizes;
}

uint64_t odd_size_padded(struct odd_size size) {
    enum { LARGE = 2048, TILE = 64, LEAST_MULTIPLE = 8 };
    uint64_t multiple = size.value >= LARGE              ? TILE
                        : size.multiple > LEAST_MULTIPLE ? size.multiple
                                                         : LEAST_MULTIPLE;
    return (size.value + multiple - 1) / multiple * multiple;
}

const char *odd_sizes_padding_text(odd_sizes sizes) {
    const char *text = NULL;
    struct index named = {0};
    FOR_EACH (size, sizes)
        if (size.value && index_add(&named, hash_mix(0, size.value)))
            text = text_join(text, " and ",
                             arena_format("%s to %s", text_count(size.value),
                                          text_count(odd_size_padded(size))));
    return text;
}

const char *product_shape_text(const struct product *product) {
    const uint64_t *sizes = product->sizes;
    return arena_format(
        "%s%s%s × %s × %s", product->varied_sizes ? "up to " : "",
        sizes[PRODUCT_BATCH] > 1 ? arena_format("%s of ", text_count(sizes[PRODUCT_BATCH])) : "",
        text_count(sizes[PRODUCT_M]), text_count(sizes[PRODUCT_N]), text_count(sizes[PRODUCT_K]));
}
