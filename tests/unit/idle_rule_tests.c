/* The rules that rest on the ring and on GPU time: what each flags, and its nearest miss. */
#include "rings.h"
#include "suite.h"

#define ASSERT_FINDS(script, expected) ASSERT_TEXT(report_summary(script_report(script)), expected)

static const struct raw_frame framework = {
    .python_file = "/none/site-packages/library.py", .python_function = "to", .python_line = 70};

static void work(struct script *script) {
    script_launch(script, 20, 5 * MS);
    script_sync(script, 21);
}

static struct script *compiling_in(int steps) {
    struct script *script = script_begin();
    for (int step = 0; step < 100; step++) {
        if (step < steps)
            script_call(script,
                        (struct made_call){"cuModuleLoadData", 10, .after_ns = 30 * MS, .ns = MS});
        work(script);
    }
    return script;
}

static void compiling_is_flagged_unless_it_ends(void) {
    const struct report *report = script_report(compiling_in(100));
    ASSERT_TEXT(report_summary(report), "error compile-in-loop at 10");
    CU_ASSERT_EQUAL(report->findings.items[0]->saving_ns, 3100 * MS);
    ASSERT_FINDS(compiling_in(12), "");
}

static void allocate(struct script *script, bool fails) {
    script_call(script, (struct made_call){"cudaMalloc", 10, .ns = MS, .subject = 1 << 30,
                                           .runs_out_of_memory = fails});
}

static void a_retry_frees_between_failure_and_success(void) {
    struct script *retrying = script_begin(), *probing = script_begin();
    struct made_call release = {"cudaFree", 11, .ns = MS};
    for (int i = 0; i < 20; i++) {
        allocate(retrying, true);
        script_call(retrying, release);
        allocate(retrying, false);
        work(retrying);

        allocate(probing, true);
        allocate(probing, false);
        script_call(probing, release);
    }
    ASSERT_FINDS(retrying, "error allocation-retry at 10");
    ASSERT_FINDS(probing, "");
}

static struct script *pipelines(uint16_t first_stream, bool fills_between) {
    struct script *script = script_begin();
    struct made_call fill = {"cudaMemset", 11, .ns = 5 * US, .gpu_ns = 2 * US};
    for (int step = 0; step < 20; step++) {
        for (uint16_t i = 0; i < 4; i++) {
            script_call(script,
                        (struct made_call){"cudaLaunchKernel", 10, .ns = 5 * US, .gpu_ns = 2 * MS,
                                           .subject = 132, .stream = first_stream + i % 2});
            if (fills_between || i == 1)
                script_call(script, fill);
        }
        script_sync(script, 12);
    }
    return script;
}

static void legacy_work_is_a_barrier_unless_it_joins(void) {
    ASSERT_FINDS(pipelines(BLOCKING_A, true), "error default-stream-barrier at 11");
    ASSERT_FINDS(pipelines(BLOCKING_A, false), "");
    ASSERT_FINDS(pipelines(FREE_A, true), "");
}

static struct script *uploads(int before_steps, int in_each_step) {
    struct script *script = script_begin();
    struct made_call upload = {"cudaMemcpy",
                               10,
                               &framework,
                               .ns = 10 * US,
                               .gpu_ns = 8 * MS,
                               .subject = 64 << 20,
                               .direction = TO_DEVICE,
                               .is_pageable = true};
    for (int i = 0; i < before_steps; i++)
        script_call(script, upload);
    for (int step = 0; step < 60; step++) {
        for (int i = 0; i < in_each_step; i++)
            script_call(script, upload);
        work(script);
    }
    return script;
}

static void pageable_uploads_are_flagged_unless_they_load_weights(void) {
    ASSERT_FINDS(uploads(0, 1), "error pageable-async-copy at 10");
    ASSERT_FINDS(uploads(20, 0), "");
    ASSERT_FINDS(uploads(300, 0), "");
}

static struct script *launches(int count, uint64_t after_ns, uint64_t gpu_ns, uint32_t blocks) {
    struct script *script = script_begin();
    for (int i = 0; i < count; i++)
        script_call(script, (struct made_call){"cudaLaunchKernel", 10, .after_ns = after_ns,
                                               .ns = 5 * US, .gpu_ns = gpu_ns, .subject = blocks});
    return script;
}

static void launches_bind_only_if_the_gpu_outruns_them(void) {
    ASSERT_FINDS(launches(1000, 20 * US, 3 * US, 1024), "note launch-bound at 10");
    ASSERT_FINDS(launches(1000, 20 * US, 30 * US, 1024), "");
}

static void no_fix_makes_a_step_free(void) {
    const struct report *report = script_report(launches(1000, 20 * US, US, 1024));
    CU_ASSERT_FATAL(report->findings.count == 1);
    CU_ASSERT_DOUBLE_EQUAL(report->findings.items[0]->gain.fixed_step_ns, EMPTY_KERNEL_NS, 1);
}

static void the_gpu_starves_only_if_its_queue_runs_out(void) {
    ASSERT_FINDS(launches(50, 5 * MS, MS, 1024), "note gpu-starved at 10");
    ASSERT_FINDS(launches(50, 5 * MS, 6 * MS, 1024), "");
}

static void one_pause_or_one_for_each_thread_is_no_starving(void) {
    struct script *stalled = script_begin(), *threads = launches(50, 5 * MS, MS, 1024);
    for (int step = 0; step < 50; step++) {
        script_pause(stalled, step == 30 ? 200 * MS : 0);
        script_launch(stalled, 10, 100 * US);
    }
    threads->run->processes.items[0]->sites.items[0]->threads = 50;
    ASSERT_FINDS(stalled, "");
    ASSERT_FINDS(threads, "");
}

static struct script *queries_after(uint64_t gap_ns) {
    struct script *script = script_begin();
    for (int step = 0; step < 50; step++) {
        script_call(script, (struct made_call){"cudaGetDeviceProperties", 10, .after_ns = gap_ns,
                                               .ns = MS});
        script_launch(script, 10, 100 * US);
        script_sync(script, 10);
    }
    return script;
}

static void a_line_with_a_finding_gets_no_note_about_idle_time(void) {
    ASSERT_FINDS(queries_after(MS),
                 "error device-properties-in-loop at 10, note sync-in-loop at 10");
}

static void a_far_larger_loss_comes_first_and_is_as_grave(void) {
    ASSERT_FINDS(queries_after(10 * MS),
                 "error gpu-starved at 10, error device-properties-in-loop at 10");
    ASSERT_FINDS(queries_after(150 * MS),
                 "warning gpu-starved at 10, warning device-properties-in-loop at 10");
    CU_ASSERT_EQUAL(script_report(queries_after(150 * MS))->findings.items[0]->gate_severity,
                    SEVERITY_NOTE);
}

static void savings_add_up_to_no_more_than_the_run(void) {
    struct script *script = script_begin();
    for (int step = 0; step < 50; step++) {
        script_pause(script, 3 * MS);
        script_launch(script, 10, 4 * MS);
        script_sync(script, 11);
    }
    const struct report *report = script_report(script);
    uint64_t saved_ns = 0;
    FOR_EACH (finding, report->findings)
        saved_ns += finding->saving_ns;
    CU_ASSERT(saved_ns > 140 * MS && saved_ns < 152 * MS);
}

static void a_small_grid_must_hold_real_gpu_time(void) {
    ASSERT_FINDS(launches(100, 0, 100 * US, 8), "note underfilled-grid at 10");
    ASSERT_FINDS(launches(100, 0, 8 * US, 8), "");
    ASSERT_FINDS(launches(100, 0, 100 * US, 100), "");
}

static void one_stall_does_not_make_a_few_calls_costly(void) {
    struct script *script = script_begin();
    static const uint64_t times_ns[] = {130 * MS, 20 * MS, MS};
    for (size_t i = 0; i < COUNT_OF(times_ns); i++)
        script_call(script, (struct made_call){"cudaGetDeviceProperties", 10, .ns = times_ns[i]});
    ASSERT_FINDS(script, "");
}

CU_TestInfo idle_rule_tests[] = {
    TEST(compiling_is_flagged_unless_it_ends),
    TEST(a_retry_frees_between_failure_and_success),
    TEST(legacy_work_is_a_barrier_unless_it_joins),
    TEST(pageable_uploads_are_flagged_unless_they_load_weights),
    TEST(launches_bind_only_if_the_gpu_outruns_them),
    TEST(no_fix_makes_a_step_free),
    TEST(the_gpu_starves_only_if_its_queue_runs_out),
    TEST(one_pause_or_one_for_each_thread_is_no_starving),
    TEST(a_line_with_a_finding_gets_no_note_about_idle_time),
    TEST(a_far_larger_loss_comes_first_and_is_as_grave),
    TEST(savings_add_up_to_no_more_than_the_run),
    TEST(a_small_grid_must_hold_real_gpu_time),
    TEST(one_stall_does_not_make_a_few_calls_costly),
    CU_TEST_INFO_NULL,
};
