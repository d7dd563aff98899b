/* Is a whole-struct store faster than six field stores? Is a struct of arrays? */
#include <string.h>

#include "bench.h"
#include "buffers.h"
#include "common.h"
#include "layout.h"

static const char *const NAMES[LAYOUT_VARIANTS] = {
    [LAYOUT_AOS_BY_FIELD] = "AoS by field",
    [LAYOUT_AOS_BY_STRUCT] = "AoS by struct",
    [LAYOUT_AOS_ALIGNED] = "AoS by aligned struct",
    [LAYOUT_AOS_STAGED] = "AoS staged",
    [LAYOUT_SOA] = "SoA",
    [LAYOUT_SOA_VECTORISED] = "SoA vectorised",
};

static void launch_layout(const void *task) {
    CHECK(layout_launch(*(const struct layout_task *)task, bench_multiprocessors()));
}

static void randomise_floats(struct mirror mirror) {
    uint64_t seed = 1;
    float *floats = mirror.host;
    for (size_t i = 0; i < mirror.bytes / sizeof *floats; i++)
        floats[i] = (float)(int32_t)(demo_random(&seed) >> 40) + 1;
    mirror_upload(mirror);
}

static size_t bytes_of(struct layout_task task) {
    return layout_floats(task.variant, task.points) * sizeof(float);
}

static void compute_reference(struct layout_task task, struct mirror initial,
                              struct mirror expected) {
    task.floats = memcpy(expected.host, initial.host, bytes_of(task));
    layout_reference(task);
    expected.bytes = bytes_of(task);
    mirror_upload(expected);
}

static void measure_variant(struct layout_task task, struct mirror initial, struct mirror expected,
                            double ceiling_gb_per_s) {
    task.floats = device_allocate(bytes_of(task));
    CHECK(cudaMemcpy(task.floats, initial.device, bytes_of(task), cudaMemcpyDeviceToDevice));
    launch_layout(&task);
    require_equal(NAMES[task.variant], task.floats, bytes_of(task), expected);
    size_t moved_bytes = task.points * sizeof(struct point) * (task.updates ? 2 : 1);
    double ms = bench_median_ms(launch_layout, &task);
    bench_row(NAMES[task.variant], moved_bytes, ms, ceiling_gb_per_s, "");
    CHECK(cudaFree(task.floats));
}

static void measure_variants(struct layout_task task, struct mirror initial, struct mirror expected,
                             double ceiling_gb_per_s) {
    for (task.variant = 0; task.variant < LAYOUT_VARIANTS; task.variant++) {
        if (task.variant == 0 || layout_is_soa(task.variant) != layout_is_soa(task.variant - 1))
            compute_reference(task, initial, expected);
        measure_variant(task, initial, expected, ceiling_gb_per_s);
    }
}

int main(int count, char **arguments) {
    (void)count;
    struct layout_task task = {LAYOUT_SOA, .points = bench_start(arguments + 1, "points", 1 << 26)};
    struct mirror initial = mirror_allocate(bytes_of(task));
    struct mirror expected = mirror_allocate(bytes_of(task));
    randomise_floats(initial);

    size_t bytes = task.points * sizeof(struct point);
    measure_variants(task, initial, expected, bench_write_ceiling("write", expected.device, bytes));
    task.updates = true;
    measure_variants(task, initial, expected,
                     bench_copy_ceiling("update", expected.device, initial.device, bytes));

    print_comparisons();
    mirror_free(expected);
    mirror_free(initial);
    return 0;
}
