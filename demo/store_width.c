/* Does a byte store cost as much as a word store? Can a store be timed by deleting it? */
#include <stdio.h>
#include <string.h>

#include "bench.h"
#include "buffers.h"
#include "common.h"
#include "fill.h"
#include "loads.h"
#include "scramble.h"

static void launch_fill(const void *task) {
    CHECK(fill_launch(*(const struct fill_task *)task, bench_multiprocessors()));
}

static void launch_scramble(const void *task) {
    CHECK(scramble_launch(*(const struct scramble_task *)task, bench_multiprocessors()));
}

static void launch_loads(const void *task) {
    CHECK(loads_launch(*(const struct loads_task *)task, bench_multiprocessors()));
}

static void measure_widths(void *output, struct mirror expected) {
    static const struct {
        const char *name;
        size_t store_bytes;
    } variants[FILL_VARIANTS] = {
        [FILL_8] = {"8 bits", 1},
        [FILL_32] = {"32 bits", 4},
        [FILL_128] = {"128 bits", 16},
        [FILL_8_ONCE] = {"8 bits, one store a thread", 1},
        [FILL_32_ONCE] = {"32 bits, one store a thread", 4},
        [FILL_128_ONCE] = {"128 bits, one store a thread", 16},
    };
    size_t bytes = expected.bytes;
    fill_reference((struct fill_task){.output = expected.host, .bytes = bytes});
    mirror_upload(expected);
    double ceiling_gb_per_s = bench_write_ceiling("store width", output, bytes);
    for (enum fill_variant variant = 0; variant < FILL_VARIANTS; variant++) {
        struct fill_task task = {variant, output, bytes};
        device_poison(output, bytes);
        double ms = bench_median_ms(launch_fill, &task);
        require_equal(variants[variant].name, output, bytes, expected);
        double byte_ps = bench_ratio(ms * 1e9, (double)bytes);
        char remark[80];
        snprintf(remark, sizeof remark, "%.2f ps a byte, %.2f ps a store", byte_ps,
                 byte_ps * (double)variants[variant].store_bytes);
        bench_row(variants[variant].name, bytes, ms, ceiling_gb_per_s, remark);
    }
}

static void check_scramble(const char *name, struct scramble_task task, struct mirror expected) {
    device_poison(task.output, expected.bytes);
    launch_scramble(&task);
    struct scramble_task on_host = task;
    on_host.output = memset(expected.host, POISON_BYTE, expected.bytes);
    scramble_reference(on_host);
    mirror_upload(expected);
    require_equal(name, task.output, expected.bytes, expected);
}

static void measure_deletion(void *output, struct mirror expected) {
    static const char *const names[SCRAMBLE_VARIANTS] = {
        [SCRAMBLE_KEPT] = "store kept",
        [SCRAMBLE_DELETED] = "store deleted",
        [SCRAMBLE_FLAG_GUARD] = "store guarded by a flag",
        [SCRAMBLE_VALUE_GUARD] = "store guarded by its value",
    };
    double ceiling_gb_per_s = bench_write_ceiling("hash and store", output, expected.bytes);
    for (enum scramble_variant variant = 0; variant < SCRAMBLE_VARIANTS; variant++) {
        struct scramble_task task = {variant, output, expected.bytes / sizeof(uint32_t), 0};
        double ms = bench_median_ms(launch_scramble, &task);
        check_scramble(names[variant], task, expected);
        /* A guard is timed shut. That it can open shows that the hash is still there. */
        task.limit = UINT32_MAX / 2;
        if (variant == SCRAMBLE_FLAG_GUARD || variant == SCRAMBLE_VALUE_GUARD)
            check_scramble(names[variant], task, expected);
        bench_row(names[variant], variant == SCRAMBLE_KEPT ? expected.bytes : 0, ms,
                  ceiling_gb_per_s, "");
    }
}

static void measure_loads(void *output, struct mirror expected) {
    static const char *const names[LOADS_VARIANTS] = {
        [LOADS_PLAIN] = "plain", [LOADS_RESTRICT] = "__restrict__", [LOADS_LDG] = "__ldg"};
    size_t bytes = expected.bytes, words = bytes / sizeof(uint32_t);
    struct mirror input = mirror_allocate(bytes);
    mirror_randomise(input);
    loads_reference(
        (struct loads_task){.input = input.host, .output = expected.host, .words = words});
    mirror_upload(expected);
    double ceiling_gb_per_s = bench_copy_ceiling("loads", output, input.device, bytes);
    for (enum loads_variant variant = 0; variant < LOADS_VARIANTS; variant++) {
        struct loads_task task = {variant, input.device, output, words};
        device_poison(output, bytes);
        double ms = bench_median_ms(launch_loads, &task);
        require_equal(names[variant], output, bytes, expected);
        bench_row(names[variant], 2 * bytes, ms, ceiling_gb_per_s, "");
    }
    mirror_free(input);
}

static void with_buffers(void (*measure)(void *output, struct mirror expected), size_t bytes) {
    struct mirror expected = mirror_allocate(bytes);
    void *output = device_allocate(bytes);
    measure(output, expected);
    CHECK(cudaFree(output));
    mirror_free(expected);
}

int main(int count, char **arguments) {
    (void)count;
    size_t bytes = bench_start(arguments + 1, "bytes", 1 << 30);
    size_t whole_words_bytes = (bytes + 3) / 4 * 4;
    with_buffers(measure_widths, bytes);
    with_buffers(measure_deletion, whole_words_bytes);
    with_buffers(measure_loads, whole_words_bytes);
    print_comparisons();
    return 0;
}
