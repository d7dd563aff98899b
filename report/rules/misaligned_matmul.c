#include "costs/alignment.h"
#include "engine/busy_finding.h"
#include "engine/wording.h"
#include "rules/rules.h"

/* The products that one change would mend. */
struct cause {
    struct account slow;
    const struct matmul *largest;
    odd_sizes sizes; /* none where it is a stride or an address that is odd */
};

/* Newer kernels cope with some odd sizes, so the time must show the harm. Where the device is
 * unknown, only the kernel's name can. */
static bool is_slowed(const struct analysed_run *run, const struct matmul *matmul) {
    enum { LEAST_NS = 10 * 1000 };
    static const char *const marks[] = {"align1>", "align2>", "align1_", "align2_", NULL};
    const struct product *product = matmul->product;
    if (!product->kind.oddities || !product_needs_alignment(product, matmul->type) ||
        matmul_call_ns(matmul) < LEAST_NS || !matmul_is_callers_own(run, matmul))
        return false;
    double least_ns = product_least_ns(product, matmul->card, matmul->type);
    const char *kernel = arena_format("%s_", kernel_name(run->symbolizer, matmul->site));
    return least_ns ? matmul_call_ns(matmul) > 2 * least_ns : contains_any(kernel, marks);
}

/* A line with this many odd sizes takes them from its data, as the length of a text. */
static struct index lines_that_vary(const struct analysed_run *run) {
    enum { MANY_SIZES = 4 };
    struct index seen = {0}, counts = {0}, lines = {0};
    FOR_EACH (matmul, run->matmuls->list) {
        odd_sizes sizes = product_odd_sizes(matmul->product);
        FOR_EACH (size, sizes) {
            uint64_t line = trace_place_hash(trace_of(run->symbolizer, matmul->site->stack));
            if (index_add(&seen, hash_mix(line, size.value)) &&
                (++*index_number(&counts, line) >= MANY_SIZES || !size.value))
                index_add(&lines, line);
        }
    }
    return lines;
}

static odd_sizes distinct_sizes(const struct product *product, bool varies) {
    odd_sizes all = product_odd_sizes(product), sizes = {0};
    struct index seen = {0};
    FOR_EACH (size, all)
        if (index_add(&seen, hash_mix(0, varies ? 0 : size.value)))
            LIST_ADD(sizes, (struct odd_size){varies ? 0 : size.value, size.multiple});
    return sizes;
}

static uint64_t largest_of(odd_sizes sizes) {
    uint64_t largest = 0;
    FOR_EACH (size, sizes)
        largest = size.value > largest ? size.value : largest;
    return largest;
}

static const char *padding_advice(const struct finding *finding, odd_sizes sizes) {
    if (!largest_of(sizes))
        return arena_format(
            "pad the size that varies, such as a sequence's length, to a multiple "
            "of %u%s, and mask what is added. The results then stay the same, but "
            "for rounding.",
            (unsigned)odd_size_padded((struct odd_size){1, sizes.items[0].multiple}),
            finding_framework(finding) == PYTORCH ? " (a tokenizer takes pad_to_multiple_of)" : "");
    return arena_format(
        "pad %s, where the layer or the matrix is made. With zeroes in the padding, "
        "and the added outputs left out of any softmax, the results stay the same, "
        "but for rounding.",
        odd_sizes_padding_text(sizes));
}

static void describe(const struct analysed_run *run, struct finding *finding,
                     const struct cause *cause) {
    const struct matmul *matmul = cause->largest;
    bool has_odd_stride = matmul->product->kind.oddities & ODD_STRIDE;
    const char *what = !cause->sizes.count
                           ? (has_odd_stride ? "rows that begin" : "matrices that begin")
                       : largest_of(cause->sizes)
                           ? arena_format("a size of %s", text_count(largest_of(cause->sizes)))
                           : "sizes that vary";
    finding->headline = arena_format("products with %s%s miss the fastest kernels, and take %s",
                                     what, cause->sizes.count ? "" : " off a multiple of 16 bytes",
                                     busy_finding_share(run, finding));
    double peak = card_flops_per_ns(matmul->card, matmul->type);
    busy_finding_explain(
        finding,
        arena_format("%s in %s reaches %s/s%s", product_shape_text(matmul->product),
                     arithmetic_names[matmul->type],
                     text_flops(1e9 * matmul->product->flops / matmul_call_ns(matmul)),
                     peak ? arena_format(" of the device's %s/s", text_flops(1e9 * peak)) : ""));
    finding->advice =
        cause->sizes.count ? padding_advice(finding, cause->sizes)
        : finding_framework(finding) == NO_FRAMEWORK
            ? arena_format("make %s a multiple of 16 bytes. The results stay the same, but for "
                           "rounding.",
                           has_odd_stride ? "each leading dimension" : "the address of each matrix")
            : "an operand is a slice of a larger array. Cut it at multiples of 16 bytes from rows "
              "of such a length, or copy it first. The results stay the same, but for rounding.";
}

static finding_list find(const struct analysed_run *run) {
    charge_list busy = busy_charges_of(run);
    struct index varying = busy.count ? lines_that_vary(run) : (struct index){0}, by_size = {0};
    LIST(struct cause *) causes = {0};
    FOR_EACH (charge, busy) {
        matmul_list list = matmuls_at(run->matmuls, charge->site);
        FOR_EACH (matmul, list) {
            if (!is_slowed(run, matmul))
                continue;
            uint64_t line = trace_place_hash(trace_of(run->symbolizer, matmul->site->stack));
            odd_sizes sizes = distinct_sizes(matmul->product, index_get(&varying, line));
            uint64_t key = hash_mix(largest_of(sizes), sizes.count > 0);
            struct cause *cause = index_get(&by_size, key);
            if (!cause)
                LIST_ADD(causes, cause = index_put(&by_size, key, NEW(struct cause)));
            slow_work_add(&cause->slow, charge,
                          matmul_share_of_site(run->matmuls, matmul, charge->site),
                          product_least_ns(matmul->product, matmul->card, matmul->type) /
                              matmul_call_ns(matmul));
            if (!cause->largest || matmul->gpu_ns > cause->largest->gpu_ns)
                cause->largest = matmul, cause->sizes = sizes;
        }
    }
    finding_list findings = {0};
    FOR_EACH (cause, causes) {
        struct finding *finding =
            busy_finding_of(&misaligned_matmul, run, cause->slow.charges, false);
        if (!finding)
            continue;
        describe(run, finding, cause);
        LIST_ADD(findings, finding);
    }
    return findings;
}

const struct rule misaligned_matmul = {
    .name = "misaligned-matmul",
    .summary = "A size that is no multiple of 8 keeps matrix products from the fastest kernels.",
    .why = "The fastest kernels load 16 bytes at a time, so each row must begin at a multiple of "
           "that. A vocabulary of 50,257 words makes the last layer of a language model several "
           "times slower than one of 50,304.",
    .fires = "A product on tensor cores has such a size along memory, or such a leading dimension "
             "or address, and takes over twice what the device's peaks allow. At those peaks it "
             "must save a twentieth of a step, and a tenth for a warning.",
    .fix = "Pad the size to a multiple of 8, or of 16 for types of one byte. For a large size, a "
           "multiple of 64 is better still.",
    .caveat = "Stored weights must be padded too, and the added outputs must not count.",
    .blame = BLAME_USER,
    .find = find,
};
