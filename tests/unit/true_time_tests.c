/* No correction may erase time that the GPU really spent, and no saving may promise too much. */
#include "phrases/gpu.h"
#include "rings.h"
#include "suite.h"
#include "timeline/pairs.h"

enum { ROUNDS = 300, LONG_NS = 2 * MS, SHORT_NS = 10 * US };

static struct process *process_of(const struct script *script) {
    return script->run->processes.items[0];
}

static struct gpu_sample *last_sample(const struct script *script) {
    struct process *process = process_of(script);
    return &process->gpu_samples.items[process->gpu_samples.count - 1];
}

/* Every so many launches are long, and only the first few of those are sampled. The GPU reaches
 * some of the samples late. */
static struct report *varying(int period, size_t long_samples, uint64_t lag_ns) {
    static struct kernel kernel = {.symbol = "search"};
    struct script *script = script_begin();
    for (int round = 0; round < ROUNDS; round++) {
        bool is_long = round % period == period - 1;
        script_call(script,
                    (struct made_call){"cudaLaunchKernel", 10, .ns = 5 * US,
                                       .gpu_ns = is_long ? LONG_NS : SHORT_NS, .subject = 132})
            ->kernel = &kernel;
        if (round % 7 == 1)
            last_sample(script)->gpu_start_ns += (int64_t)lag_ns;
        if (is_long && long_samples)
            long_samples--;
        else if (is_long || round % 11)
            process_of(script)->gpu_samples.count--;
        script_sync(script, 11);
    }
    return script_report(script);
}

static double kernel_ns(const struct report *report) {
    return (double)report->ledger.work.items[0]->costs[COST_GPU_NS];
}

static void a_kernel_that_varies_keeps_its_time_however_it_was_sampled(void) {
    const size_t long_samples[] = {0, 1, 2, 12, ROUNDS};
    for (int period = 2; period <= 10; period += 8) {
        double true_ns = ROUNDS * (LONG_NS + (period - 1.0) * SHORT_NS) / period;
        for (size_t i = 0; i < COUNT_OF(long_samples); i++) {
            const struct report *report = varying(period, long_samples[i], 0);
            CU_ASSERT_FALSE(report->gpu->seems_shared);
            CU_ASSERT_DOUBLE_EQUAL(kernel_ns(report), true_ns, 0.05 * true_ns);
        }
    }
}

static void the_same_waits_are_not_its_own_if_an_idle_stream_began_late(void) {
    const struct report *report = varying(2, ROUNDS, 2 * MS);
    CU_ASSERT(report->gpu->seems_shared && gpu_is_unsure(report->gpu));
    CU_ASSERT_DOUBLE_EQUAL(kernel_ns(report), (double)ROUNDS * SHORT_NS, 0.05 * ROUNDS * SHORT_NS);
    FOR_EACH (finding, report->findings)
        CU_ASSERT_EQUAL(finding->saving_ns, 0);
}

static struct report *nearly_always_long(uint64_t one_lag_ns) {
    static struct kernel kernel = {.symbol = "cool"};
    struct script *script = script_begin();
    for (int round = 0; round < ROUNDS; round++) {
        script_call(script, (struct made_call){"cudaLaunchKernel", 10, .ns = 5 * US, .subject = 132,
                                               .gpu_ns = round % 50 ? LONG_NS : SHORT_NS})
            ->kernel = &kernel;
        last_sample(script)->gpu_start_ns += round == 1 ? (int64_t)one_lag_ns : 0;
        script_sync(script, 11);
    }
    return script_report(script);
}

static void a_kernel_that_is_nearly_always_long_needs_a_late_start_to_seem_shared(void) {
    CU_ASSERT_FALSE(nearly_always_long(0)->gpu->seems_shared);
    CU_ASSERT_TRUE(nearly_always_long(2 * MS)->gpu->seems_shared);
}

/* Each round has a millisecond of work on each stream, and every third wait ends 5 ms late. */
static struct report *waking_late(const char *wait, int streams) {
    struct script *script = script_begin();
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < streams; i++) {
            script_call(script,
                        (struct made_call){"cudaLaunchKernel", 10, .ns = 5 * US, .gpu_ns = MS,
                                           .subject = 132, .stream = (uint16_t)(FREE_A + i)});
            process_of(script)->gpu_samples.count -= round % 5 != 0;
        }
        script_call(script,
                    (struct made_call){wait, 11, .ns = round % 3 ? 0 : 5 * MS, .stream = FREE_A});
    }
    return script_report(script);
}

static void a_host_that_wakes_late_does_not_lengthen_the_work(void) {
    CU_ASSERT_DOUBLE_EQUAL(kernel_ns(waking_late("cudaDeviceSynchronize", 1)), 1.0 * ROUNDS * MS,
                           5 * MS);
    CU_ASSERT_DOUBLE_EQUAL(kernel_ns(waking_late("cudaStreamSynchronize", 2)), 2.0 * ROUNDS * MS,
                           5 * MS);
    CU_ASSERT_TRUE(gpu_is_unsure(waking_late("cudaDeviceSynchronize", 2)->gpu));
}

static void a_rare_long_kernel_is_a_stall_at_its_launch(void) {
    const struct report *report = varying(10, 1, 0);
    CU_ASSERT_FATAL(report->stalls.count == 1);
    CU_ASSERT_EQUAL(total_trace(report->symbolizer, report->stalls.items[0])->user->line, 10);
}

/* Nothing waits. Each launch is sampled at first, and then one in twenty. */
static struct report *unwaited(uint64_t (*length_ns)(int round), int thinned_from) {
    static struct kernel kernel = {.symbol = "search"};
    struct script *script = script_begin();
    for (int round = 0; round < 1000; round++) {
        script_call(script,
                    (struct made_call){"cudaLaunchKernel", 10, .after_ns = 2 * MS, .ns = 5 * US,
                                       .gpu_ns = length_ns(round), .subject = 132})
            ->kernel = &kernel;
        process_of(script)->gpu_samples.count -= round >= thinned_from && round % 20;
    }
    return script_report(script);
}

static uint64_t rarely_long_ns(int round) {
    return round % 100 == 37 ? MS : 10 * US;
}

static uint64_t drifting_ns(int round) {
    return (uint64_t)(10 + round) * US;
}

static void samples_alone_keep_rare_work_and_follow_a_drift(void) {
    CU_ASSERT_DOUBLE_EQUAL(kernel_ns(unwaited(rarely_long_ns, 1000)), 19.9 * MS, 0.5 * MS);
    CU_ASSERT_DOUBLE_EQUAL(kernel_ns(unwaited(drifting_ns, 200)), 510 * MS, 25 * MS);
}

static uint64_t tiny_then_long_ns(int round) {
    return round < 500 ? 0 : 100 * US;
}

/* What is taken off for the pair of events can be more than the pair took. */
static void no_work_takes_less_than_no_time(void) {
    struct process *process = unwaited(tiny_then_long_ns, 1000)->run->processes.items[0];
    for (size_t i = 0; i < 500; i++)
        process->gpu_samples.items[i].elapsed_ns = US;
    struct durations durations = durations_of(process);
    CU_ASSERT_EQUAL(duration_of(&durations, &process->calls.items[100]).ns, LEAST_WORK_NS);
    CU_ASSERT_DOUBLE_EQUAL(duration_of(&durations, &process->calls.items[900]).ns, 100 * US, US);
}

/* The first event was never on an idle stream, so nothing shows how late it was. */
static void a_slow_launch_does_not_erase_a_short_graph(void) {
    struct script *script = script_begin();
    for (int round = 0; round < 10; round++)
        script_call(script,
                    (struct made_call){"cudaGraphLaunch", 10, .ns = 90 * US, .gpu_ns = 20 * US});
    struct process *process = process_of(script);
    for (size_t i = 0; i < process->gpu_samples.count; i++)
        process->gpu_samples.items[i].elapsed_ns = 20 * US + QUEUED_PAIR_NS;
    struct durations durations = durations_of(process);
    CU_ASSERT_DOUBLE_EQUAL(durations_site_mean_ns(&durations, process->sites.items[0]), 20 * US, 1);
}

static bool says_unsure(uint64_t gpu_ns) {
    struct script *script = script_begin();
    for (int round = 0; round < 1000; round++)
        script_launch(script, 10, gpu_ns);
    string_list remarks = phrase_gpu_remarks(script_report(script)->gpu, false);
    bool says = false;
    FOR_EACH (remark, remarks)
        says |= strstr(remark, "unsure") != NULL;
    return says;
}

static void a_share_made_of_tiny_kernels_is_said_to_be_unsure(void) {
    CU_ASSERT_TRUE(says_unsure(2 * US));
    CU_ASSERT_FALSE(says_unsure(100 * US));
}

/* Without the waits, nothing in the model keeps the two streams' kernels apart. */
static void a_step_is_never_promised_to_be_shorter_than_its_work(void) {
    struct script *script = script_begin();
    for (int step = 0; step < 50; step++) {
        script_launch(script, 9, 5 * US);
        for (int i = 0; i < 8; i++) {
            script_pause(script, 100 * US);
            script_call(script,
                        (struct made_call){"cudaLaunchKernel", 10, .ns = 5 * US, .gpu_ns = 300 * US,
                                           .subject = 4096, .stream = i % 2 ? FREE_A : FREE_B});
            script_sync(script, 11);
        }
    }
    const struct report *report = script_report(script);
    CU_ASSERT_FATAL(report->findings.count && report->findings.items[0]->gain.step_ns);
    CU_ASSERT(report->findings.items[0]->gain.fixed_step_ns >= 8ULL * 300 * US);
}

static uint64_t pinned_step_ns(uint32_t bus_bytes_per_us) {
    struct script *script = script_begin();
    for (int step = 0; step < 30; step++) {
        script_call(script, (struct made_call){"cudaMemcpyAsync", 10, .ns = 5 * US,
                                               .gpu_ns = 8 * MS, .subject = 32 * 1000 * 1000,
                                               .direction = TO_DEVICE, .is_pageable = true});
        script_launch(script, 11, 10 * US);
    }
    LIST_ADD(process_of(script)->cards, (struct card){.bus_bytes_per_us = bus_bytes_per_us});
    const struct report *report = script_report(script);
    return report->findings.count ? report->findings.items[0]->gain.fixed_step_ns : 0;
}

static void a_pinned_copy_is_as_fast_as_the_devices_own_bus(void) {
    CU_ASSERT_DOUBLE_EQUAL(pinned_step_ns(16 * 1000), 2 * MS, 100 * US);
    CU_ASSERT_DOUBLE_EQUAL(pinned_step_ns(0), 500 * US, 100 * US);
}

/* Loading the same code again is churn, whose replay removes only the calls. */
static void compiling_the_same_code_is_priced_as_the_overview_has_it(void) {
    struct script *script = script_begin();
    for (int step = 0; step < 30; step++) {
        struct site *load = script_call(
            script, (struct made_call){"cuModuleLoadData", 10, .after_ns = 34 * MS, .ns = 10 * MS});
        load->recreated = (uint64_t)step;
        script_launch(script, 11, 2 * MS);
        script_sync(script, 12);
    }
    const struct report *report = script_report(script);
    CU_ASSERT_FATAL(report->findings.count && report->findings.items[0]->rule == &object_churn);
    struct gain gain = report->findings.items[0]->gain;
    CU_ASSERT(gain.is_a_limit && gain.fixed_step_ns < 3 * MS && gain.fixed_step_ns > 1900 * US);
}

/* Without the read-back, the allocation would hide behind the work. Without both waits, so would
 * the pauses. */
static void a_gain_in_stalls_does_not_let_a_saving_be_claimed_twice(void) {
    struct script *script = script_begin();
    for (int round = 0; round < 100; round++) {
        script_launch(script, 10, 5 * MS);
        script_call(script, (struct made_call){"cudaMemcpy", 11, .gpu_ns = 2 * US, .subject = 4,
                                               .direction = TO_HOST, .is_pageable = true});
        struct site *made =
            script_call(script, (struct made_call){"cudaMallocHost", 12, .ns = 2 * MS});
        struct site *freed =
            script_call(script, (struct made_call){"cudaFreeHost", 13, .ns = 10 * US});
        made->recreated = (uint64_t)round;
        freed->cause = made;
        if (!round)
            LIST_ADD(made->follow_ups, freed);
        script_pause(script, round % 40 == 39 ? 180 * MS : 0);
    }
    uint64_t claimed_ns = 0;
    const struct report *report = script_report(script);
    FOR_EACH (finding, report->findings)
        claimed_ns += finding->gain.step_ns - finding->gain.fixed_step_ns;
    CU_ASSERT_DOUBLE_EQUAL(claimed_ns, 2 * MS, 200 * US);
}

static double first_site_ns(struct script *script) {
    struct durations durations = durations_of(process_of(script));
    return durations_site_mean_ns(&durations, process_of(script)->sites.items[0]);
}

static double pageable_ns(uint32_t bytes, uint64_t whole_ns) {
    struct script *script = script_begin();
    for (int round = 0; round < 10; round++)
        script_call(script,
                    (struct made_call){"cudaMemcpy", 10, .gpu_ns = whole_ns, .subject = bytes,
                                       .direction = TO_DEVICE, .is_pageable = true});
    return first_site_ns(script);
}

/* The figures are CUPTI's, from an H200. */
static void staging_a_pageable_copy_is_not_the_gpus_time(void) {
    CU_ASSERT_DOUBLE_EQUAL(pageable_ns(256 << 10, 75 * US), 8 * US, 2 * US);
    CU_ASSERT_DOUBLE_EQUAL(pageable_ns(1 << 20, 240 * US), 23 * US, 2 * US);
    CU_ASSERT_DOUBLE_EQUAL(pageable_ns(16 << 20, 4040 * US), 3790 * US, 40 * US);
}

/* Of six launches, only the first finds the stream idle. */
static void a_short_queue_is_not_taken_for_an_idle_stream(void) {
    struct script *script = script_begin();
    for (int round = 0; round < ROUNDS; round++) {
        for (int64_t i = 0; i < 6; i++) {
            script_launch(script, 10, 11 * US);
            struct process *process = process_of(script);
            struct gpu_sample *sample = &process->gpu_samples.items[process->gpu_samples.count - 1];
            sample->gpu_start_ns += i ? (5 + 7 * i) * (int64_t)US : 0;
            sample->elapsed_ns = i ? 11 * US + QUEUED_PAIR_NS : sample->elapsed_ns;
        }
        script_sync(script, 11);
    }
    timed_samples samples = pairs_timed(process_of(script));
    FOR_EACH (timed, samples)
        CU_ASSERT_DOUBLE_EQUAL(timed.ns, 11 * US, 100);
}

static void a_slow_second_event_shortens_only_work_that_ended_before_it(void) {
    const uint64_t works_ns[] = {2 * US, 20 * US};
    for (size_t i = 0; i < COUNT_OF(works_ns); i++) {
        struct script *script = script_begin();
        for (int round = 0; round < 10; round++) {
            script_launch(script, 10, i ? works_ns[i] : 6 * US + 300);
            process_of(script)->gpu_samples.items[round].ending_ns = 6 * US;
        }
        CU_ASSERT_DOUBLE_EQUAL(first_site_ns(script), works_ns[i], 600);
    }
}

/* The host is the limit, and must launch something in place of each read-back. */
static void a_read_back_that_becomes_a_launch_has_no_firm_saving(void) {
    struct script *script = script_begin();
    for (int step = 0; step < 50; step++) {
        script_launch(script, 9, 2 * US);
        for (int i = 0; i < 100; i++) {
            script_launch(script, 10, 2 * US);
            script_call(script, (struct made_call){"cudaMemcpy", 11, .gpu_ns = US, .subject = 4,
                                                   .direction = TO_HOST, .is_pageable = true});
        }
    }
    const struct report *report = script_report(script);
    CU_ASSERT_FATAL(report->findings.count && report->findings.items[0]->rule == &sync_in_loop);
    CU_ASSERT(report->findings.items[0]->gain.is_a_limit);
}

CU_TestInfo true_time_tests[] = {
    TEST(staging_a_pageable_copy_is_not_the_gpus_time),
    TEST(a_short_queue_is_not_taken_for_an_idle_stream),
    TEST(a_slow_second_event_shortens_only_work_that_ended_before_it),
    TEST(a_read_back_that_becomes_a_launch_has_no_firm_saving),
    TEST(a_kernel_that_varies_keeps_its_time_however_it_was_sampled),
    TEST(the_same_waits_are_not_its_own_if_an_idle_stream_began_late),
    TEST(a_kernel_that_is_nearly_always_long_needs_a_late_start_to_seem_shared),
    TEST(a_host_that_wakes_late_does_not_lengthen_the_work),
    TEST(a_rare_long_kernel_is_a_stall_at_its_launch),
    TEST(samples_alone_keep_rare_work_and_follow_a_drift),
    TEST(no_work_takes_less_than_no_time),
    TEST(a_slow_launch_does_not_erase_a_short_graph),
    TEST(a_share_made_of_tiny_kernels_is_said_to_be_unsure),
    TEST(a_step_is_never_promised_to_be_shorter_than_its_work),
    TEST(a_pinned_copy_is_as_fast_as_the_devices_own_bus),
    TEST(compiling_the_same_code_is_priced_as_the_overview_has_it),
    TEST(a_gain_in_stalls_does_not_let_a_saving_be_claimed_twice),
    CU_TEST_INFO_NULL,
};
