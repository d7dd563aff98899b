/* How does a thread get a unique index, and how many blocks should a launch have? */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "bench.h"
#include "buffers.h"
#include "common.h"
#include "ids.h"
#include "stream.h"

enum { LEAST_SWEPT_THREADS = 64, MOST_SWEPT_THREADS = 1024 };
enum { NUMBERED_LAUNCHES = 4, RECORDING_THREADS = 100003 };

/* A number of blocks, in terms that hold for any GPU and block size. */
struct grid_size {
    const char *name;
    enum { PER_SM, PER_RESIDENT_BLOCK, PER_PROBLEM } unit;
    double factor;
};

struct trial {
    struct stream_task task;
    struct grid_size size;
    unsigned block_threads; /* 0 leaves the whole shape to shape_for() */
    int resident_blocks;    /* on one SM */
};

struct sweep {
    struct stream_task task;
    struct mirror expected;
    double best_ms;
};

static void check_indices(uint32_t *visits, struct mirror expected) {
    size_t count = expected.bytes / sizeof *visits;
    ids_visit_reference(memset(expected.host, 0, expected.bytes), count);
    mirror_upload(expected);
    putchar('\n');
    for (int dimensions = 1; dimensions <= 3; dimensions++) {
        CHECK(cudaMemset(visits, 0, expected.bytes));
        CHECK(ids_visit_launch(visits, count, dimensions));
        require_equal("the count of visits", visits, expected.bytes, expected);
        printf("%d-D block and thread ids reach each element once\n", dimensions);
    }
}

/* Half way, another kernel runs, as one of a library might. */
static void check_grid_ids(void) {
    struct mirror mirror = mirror_allocate(NUMBERED_LAUNCHES * sizeof(struct launch_record));
    struct launch_record *records = mirror.host;
    for (unsigned number = 0; number < NUMBERED_LAUNCHES; number++)
        records[number] = (struct launch_record){.least_grid_id = ULLONG_MAX};
    mirror_upload(mirror);
    for (unsigned number = 0; number < NUMBERED_LAUNCHES; number++) {
        if (number == NUMBERED_LAUNCHES / 2)
            CHECK(ids_visit_launch(NULL, 0, 1));
        CHECK(ids_record_launch(mirror.device, number, RECORDING_THREADS, bench_multiprocessors()));
    }
    CHECK(cudaMemcpy(records, mirror.device, mirror.bytes, cudaMemcpyDeviceToHost));
    for (unsigned number = 0; number < NUMBERED_LAUNCHES; number++) {
        struct launch_record seen = records[number];
        if (seen.threads != RECORDING_THREADS || seen.least_grid_id != seen.most_grid_id)
            demo_exit(EXIT_WRONG_RESULT, "launch %u: %llu threads saw %%gridid %llu to %llu",
                      number, seen.threads, seen.least_grid_id, seen.most_grid_id);
        printf("launch %u by the host's count has %%gridid %llu in all %llu threads\n", number,
               seen.most_grid_id, seen.threads);
    }
    mirror_free(mirror);
}

static struct shape shape_of(const struct trial *trial, int multiprocessors) {
    size_t vectors = divide_rounding_up(trial->task.words, STREAM_VECTOR_WORDS);
    if (!trial->block_threads)
        return shape_for(vectors, multiprocessors);
    size_t units[] = {[PER_SM] = (size_t)multiprocessors,
                      [PER_RESIDENT_BLOCK] = (size_t)multiprocessors * trial->resident_blocks,
                      [PER_PROBLEM] = divide_rounding_up(vectors, trial->block_threads)};
    unsigned blocks = (unsigned)(trial->size.factor * (double)units[trial->size.unit]);
    return (struct shape){blocks ? blocks : 1, trial->block_threads};
}

static void launch_trial(const void *task) {
    const struct trial *trial = task;
    CHECK(stream_launch(trial->task, shape_of(trial, bench_multiprocessors())));
}

static double measure_trial(const struct trial *trial, struct mirror expected) {
    device_poison(trial->task.output, expected.bytes);
    double ms = bench_median_ms(launch_trial, trial);
    require_equal(trial->size.name, trial->task.output, expected.bytes, expected);
    return ms;
}

static void sweep_block_sizes(struct sweep *sweep, struct grid_size size) {
    printf("  %-32s", size.name);
    for (unsigned threads = LEAST_SWEPT_THREADS; threads <= MOST_SWEPT_THREADS; threads *= 2) {
        struct trial trial = {sweep->task, size, threads, 0};
        CHECK(stream_resident_blocks(&trial.resident_blocks, threads));
        double ms = measure_trial(&trial, sweep->expected);
        sweep->best_ms = sweep->best_ms > 0 && sweep->best_ms < ms ? sweep->best_ms : ms;
        printf(" %8.0f", bench_gb_per_s(2 * sweep->expected.bytes, ms));
    }
    putchar('\n');
}

/* Apart from the others, because cudaspy judges a call stack by its largest grid. */
static void sweep_underfilled_grids(struct sweep *sweep) {
    sweep_block_sizes(sweep, (struct grid_size){"a block on 1/4 of the SMs", PER_SM, 0.25});
    sweep_block_sizes(sweep, (struct grid_size){"a block on 1/2 of the SMs", PER_SM, 0.5});
}

static void sweep_full_grids(struct sweep *sweep) {
    static const struct grid_size sizes[] = {
        {"a block on each SM", PER_SM, 1},        {"1x resident", PER_RESIDENT_BLOCK, 1},
        {"2x resident", PER_RESIDENT_BLOCK, 2},   {"5x resident", PER_RESIDENT_BLOCK, 5},
        {"10x resident", PER_RESIDENT_BLOCK, 10}, {"20x resident", PER_RESIDENT_BLOCK, 20},
        {"40x resident", PER_RESIDENT_BLOCK, 40}, {"a thread for each vector", PER_PROBLEM, 1},
    };
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        sweep_block_sizes(sweep, sizes[i]);
}

static void measure_shapes(struct sweep sweep) {
    printf("\n%-34s", "GB/s by threads in a block");
    for (unsigned threads = LEAST_SWEPT_THREADS; threads <= MOST_SWEPT_THREADS; threads *= 2)
        printf(" %8u", threads);
    putchar('\n');
    sweep_underfilled_grids(&sweep);
    sweep_full_grids(&sweep);

    size_t bytes = sweep.expected.bytes;
    double ceiling_gb_per_s =
        bench_copy_ceiling("launch shape", sweep.task.output, sweep.task.input, bytes);
    bench_row("best of the sweep", 2 * bytes, sweep.best_ms, ceiling_gb_per_s, "");
    struct trial chosen = {sweep.task, .size.name = "chosen"};
    struct shape shape = shape_of(&chosen, bench_multiprocessors());
    char remark[60];
    snprintf(remark, sizeof remark, "%u blocks of %u", shape.blocks, shape.block_threads);
    bench_row(chosen.size.name, 2 * bytes, measure_trial(&chosen, sweep.expected), ceiling_gb_per_s,
              remark);
}

int main(int count, char **arguments) {
    (void)count;
    size_t words = bench_start(arguments + 1, "words", 1 << 28), bytes = words * sizeof(uint32_t);
    struct mirror input = mirror_allocate(bytes), expected = mirror_allocate(bytes);
    uint32_t *output = device_allocate(bytes);

    check_indices(output, expected);
    check_grid_ids();

    mirror_randomise(input);
    stream_reference((struct stream_task){input.host, expected.host, words});
    mirror_upload(expected);
    measure_shapes((struct sweep){{input.device, output, words}, expected, 0});

    print_comparisons();
    CHECK(cudaFree(output));
    mirror_free(expected);
    mirror_free(input);
    return 0;
}
