/* When is % slow? */
#include <stdio.h>

#include "bench.h"
#include "buffers.h"
#include "common.h"
#include "modulo.h"

/* The input repeats, or the reference would take minutes. The period is a prime, so that an index
 * that wraps at a power of two still meets other values. */
enum { PERIOD_WORDS = 262139 };

/* The first is what the others are compared with. */
static const struct variant {
    const char *name;
    enum modulo_form form;
    uint32_t divisor;
} VARIANTS[] = {
    {"constant", MODULO_CONSTANT, MODULO_CONSTANT_DIVISOR},
    {"variable", MODULO_VARIABLE, MODULO_CONSTANT_DIVISOR},
    {"reciprocal", MODULO_RECIPROCAL, MODULO_CONSTANT_DIVISOR},
    {"reciprocal", MODULO_RECIPROCAL, 7}, /* one whose multiplier is rounded down */
    {"constant", MODULO_CONSTANT, MODULO_POWER_OF_TWO_DIVISOR},
    {"variable", MODULO_VARIABLE, MODULO_POWER_OF_TWO_DIVISOR},
};

static void launch_modulo(const void *task) {
    CHECK(modulo_launch(*(const struct modulo_task *)task, bench_multiprocessors()));
}

static void make_input(struct mirror input) {
    static const uint32_t edges[] = {1U << 31, UINT32_MAX, INT32_MAX, 0, 1, 999, 1000, -1000U};
    uint64_t seed = 1;
    uint32_t *words = input.host;
    for (size_t i = 0; i < input.bytes / sizeof *words; i++)
        words[i] = i < sizeof edges / sizeof *edges ? edges[i]
                   : i < PERIOD_WORDS               ? (uint32_t)demo_random(&seed)
                                                    : words[i - PERIOD_WORDS];
    mirror_upload(input);
}

static void compute_reference(struct modulo_task task, struct mirror input,
                              struct mirror expected) {
    task.input = input.host;
    task.output = expected.host;
    task.words = expected.bytes / sizeof(uint32_t);
    modulo_reference(task);
    mirror_upload(expected);
}

static void measure_forms(struct modulo_task task, struct mirror input, struct mirror expected,
                          double ceiling_gb_per_s) {
    double constant_ms = 0;
    for (size_t i = 0; i < sizeof VARIANTS / sizeof *VARIANTS; i++) {
        char name[40], remark[40];
        task.form = VARIANTS[i].form;
        task.divisor = VARIANTS[i].divisor;
        snprintf(name, sizeof name, "%s %s %u", task.is_signed ? "signed" : "unsigned",
                 VARIANTS[i].name, task.divisor);
        compute_reference(task, input, expected);
        device_poison(task.output, input.bytes);
        double ms = bench_median_ms(launch_modulo, &task);
        require_equal(name, task.output, input.bytes, expected);
        constant_ms = i == 0 ? ms : constant_ms;
        snprintf(remark, sizeof remark, "%.2fx the constant's time", bench_ratio(ms, constant_ms));
        bench_row(name, 2 * input.bytes, ms, ceiling_gb_per_s, remark);
    }
}

static void measure_kernel(struct modulo_task task, struct mirror input, struct mirror expected) {
    const char *title = task.is_compute_bound ? "compute-bound" : "memory-bound";
    double ceiling_gb_per_s = bench_copy_ceiling(title, task.output, task.input, input.bytes);
    measure_forms(task, input, expected, ceiling_gb_per_s);
    task.is_signed = true;
    measure_forms(task, input, expected, ceiling_gb_per_s);
}

int main(int count, char **arguments) {
    (void)count;
    size_t words = bench_start(arguments + 1, "words", 1 << 28);
    struct mirror input = mirror_allocate(words * sizeof(uint32_t));
    struct mirror expected =
        mirror_allocate((words < PERIOD_WORDS ? words : PERIOD_WORDS) * sizeof(uint32_t));
    make_input(input);

    struct modulo_task task = {
        .input = input.device, .output = device_allocate(input.bytes), .words = words};
    measure_kernel(task, input, expected);
    task.is_compute_bound = true;
    measure_kernel(task, input, expected);

    print_comparisons();
    CHECK(cudaFree(task.output));
    mirror_free(expected);
    mirror_free(input);
    return 0;
}
