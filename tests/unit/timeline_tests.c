/* Steps, idle time and the replay, on rings that are built by hand. */
#include <inttypes.h>

#include "base/text.h"
#include "rings.h"
#include "suite.h"
#include "timeline/replay.h"

static const struct timeline *timeline_of(struct script *script) {
    return script_report(script)->timelines.list.items[0];
}

/* "sync at 11: 173000, host at 10 from 11: 9000", with the nanoseconds of all steady steps. */
static const char *idle_text(struct script *script) {
    static const char *const causes[] = {"sync", "slow call", "compile", "launch", "host"};
    const struct report *report = script_report(script);
    const char *text = NULL;
    FOR_EACH (idle, report->gpu->idle) {
        const struct trace *start = total_gap_start(report->symbolizer, idle);
        const char *from = start ? arena_format(" from %u", trace_location(start)->line) : "";
        text = text_join(text, ", ",
                         arena_format("%s at %u%s: %" PRIu64, causes[idle->lead->cause],
                                      trace_location(total_trace(report->symbolizer, idle))->line,
                                      from, idle->costs[COST_USUAL_NS]));
    }
    return text;
}

static const char *steps_text(struct script *script) {
    const struct step_summary *steps = script_report(script)->gpu->steps;
    return steps ? arena_format("%" PRIu64 " of %" PRIu64 " ns, %" PRIu64 " to warm up",
                                steps->count, steps->mean_ns, steps->warm_up)
                 : "none";
}

/* Of 20 rounds, 18 are steady steps. Each idles for 10 µs around its kernel and for the call. */
static struct script *rounds_with(struct made_call extra) {
    struct script *script = script_begin();
    for (int i = 0; i < 20; i++) {
        script_launch(script, 10, 100 * US);
        script_sync(script, 11);
        if (extra.api)
            script_call(script, extra);
    }
    return script;
}

static void idle_time_after_a_wait_is_that_waits(void) {
    ASSERT_TEXT(idle_text(rounds_with((struct made_call){0})),
                "sync at 11: 173000, launch at 10: 7000");
}

static void idle_time_goes_to_what_the_host_was_doing(void) {
    ASSERT_TEXT(idle_text(rounds_with((struct made_call){"cudaMemGetInfo", 12, .ns = MS})),
                "slow call at 12: 18000000, sync at 11: 173000, launch at 10: 7000");
    ASSERT_TEXT(idle_text(rounds_with((struct made_call){"cudaMemGetInfo", 12, .after_ns = MS})),
                "host at 12 from 11: 18000000, sync at 11: 173000, launch at 10: 7000");
    ASSERT_TEXT(idle_text(rounds_with(
                    (struct made_call){"cuModuleLoadData", 12, .after_ns = MS, .ns = MS})),
                "compile at 12: 36000000, sync at 11: 173000, launch at 10: 7000");
}

static void idle_time_between_launches_is_theirs(void) {
    struct script *script = script_begin();
    for (int i = 0; i < 102; i++) {
        script_pause(script, 15 * US);
        script_launch(script, 10, 4 * US);
    }
    ASSERT_TEXT(idle_text(script), "launch at 10: 1600000");
}

static void a_host_that_is_late_with_the_second_event_does_not_lengthen_the_work(void) {
    enum { LATE_NS = 3 * US };
    struct script *script = script_begin();
    for (int i = 0; i < 20; i++) {
        script_launch(script, 10, 2 * US);
        script_pause(script, 100 * US);
    }
    struct process *process = script_report(script)->run->processes.items[0];
    for (size_t i = 0; i < process->gpu_samples.count; i++) {
        process->gpu_samples.items[i].elapsed_ns += LATE_NS;
        process->gpu_samples.items[i].ending_ns = PROMPT_EVENT_NS + LATE_NS;
    }
    struct durations durations = durations_of(process);
    CU_ASSERT_DOUBLE_EQUAL(durations_site_mean_ns(&durations, process->sites.items[0]), 2 * US, 1);
}

static void a_tiny_window_is_not_summed_up(void) {
    struct script *script = script_begin();
    script_launch(script, 10, 20 * US);
    script_sync(script, 11);
    const struct report *report = script_report(script);
    CU_ASSERT(report->timelines.list.count == 1 && !report->gpu && !report->why_no_gpu_time);
}

static void each_device_has_its_own_busy_time(void) {
    struct script *script = script_begin();
    for (int i = 0; i < 20; i++) {
        script_launch(script, 10, 100 * US);
        script_call(script, (struct made_call){"cudaLaunchKernel", 11, .ns = 5 * US,
                                               .gpu_ns = 30 * US, .stream = FREE_A, .device = 1});
        script_sync(script, 12);
    }
    const struct timeline *timeline = timeline_of(script);
    CU_ASSERT_FATAL(timeline->devices.count == 2);
    CU_ASSERT_EQUAL(timeline->devices.items[0].busy_ns, 1800 * US);
    CU_ASSERT_EQUAL(timeline->devices.items[1].busy_ns, 540 * US);
}

static const struct timeline *two_threads(uint64_t turn_ns) {
    struct script *script = script_begin();
    for (uint16_t i = 0; i < 40; i++)
        script_call(script, (struct made_call){"cudaLaunchKernel", 10 + i % 2, .after_ns = turn_ns,
                                               .ns = 5 * US, .gpu_ns = 50 * US, .thread = i % 2});
    return timeline_of(script);
}

static void threads_are_replayed_only_if_they_take_turns(void) {
    const struct timeline *in_turn = two_threads(MS), *at_once = two_threads(0);
    CU_ASSERT(timeline_is_trusted(in_turn));
    CU_ASSERT_EQUAL(in_turn->schedule.placed[5].previous, 4);
    CU_ASSERT(at_once->schedule.has_parallel_feeders && !timeline_is_trusted(at_once));
    CU_ASSERT_EQUAL(at_once->schedule.placed[5].previous, 3);
}

static void the_outer_loop_makes_the_steps(void) {
    struct script *script = script_begin();
    script->user_file = source_write("project", "for step in steps:\n"
                                                "    embed()\n"
                                                "    for layer in layers:\n"
                                                "        layer()\n"
                                                "        wait()\n");
    for (int step = 0; step < 12; step++) {
        script_launch(script, 2, 100 * US);
        for (int layer = 0; layer < 30; layer++) {
            script_launch(script, 4, 100 * US);
            script_sync(script, 5);
        }
    }
    ASSERT_TEXT(steps_text(script), "12 of 3401200 ns, 1 to warm up");
    source_remove(script->user_file);
}

static void a_few_graphs_outweigh_the_launches_that_warm_up(void) {
    struct script *script = script_begin();
    for (int i = 0; i < 200; i++)
        script_launch(script, 10, 4 * US);
    script_sync(script, 11);
    for (int step = 0; step < 20; step++) {
        script_call(script,
                    (struct made_call){"cudaGraphLaunch", 12, .ns = 5 * US, .gpu_ns = 2 * MS});
        script_sync(script, 13);
    }
    ASSERT_TEXT(steps_text(script), "20 of 2010000 ns, 1 to warm up");
}

static void slow_first_steps_are_warm_up(void) {
    struct script *script = script_begin();
    for (int step = 0; step < 30; step++) {
        script_launch(script, 10, 100 * US);
        script_sync(script, 11);
        script_pause(script, step < 4 ? 50 * MS : 0);
    }
    ASSERT_TEXT(steps_text(script), "30 of 110000 ns, 4 to warm up");
}

static void waits_back_to_back_are_one_step(void) {
    struct script *script = script_begin();
    for (int step = 0; step < 20; step++) {
        for (int i = 0; i < 3; i++)
            script_launch(script, 10, 100 * US);
        for (int i = 0; i < 4; i++)
            script_sync(script, 11);
    }
    ASSERT_TEXT(steps_text(script), "20 of 312400 ns, 1 to warm up");
}

/* The ring has such a call only when it happens to be slow. */
static void a_chance_call_does_not_move_the_start_of_a_step(void) {
    struct script *script = script_begin();
    for (int step = 0; step < 20; step++) {
        for (int layer = 0; layer < 6; layer++) {
            if (step == 15 && layer == 4)
                script_call(script, (struct made_call){"cuModuleGetFunction", 9, .ns = 9 * US});
            script_launch(script, 10, 100 * US);
        }
        script_sync(script, 11);
        script_launch(script, 12, 100 * US);
    }
    struct measure_summary launches = script_report(script)->steps.per_step[COUNT_LAUNCH];
    CU_ASSERT(launches.least == 7 && launches.most == 7);
}

static void logging_now_and_then_makes_no_steps(void) {
    struct script *script = script_begin();
    for (int step = 0; step < 1200; step++) {
        script_launch(script, 10, 100 * US);
        script_sync(script, 11);
        if (step % 100 == 0)
            script_call(script, (struct made_call){"cudaStreamSynchronize", .line = 13});
    }
    ASSERT_TEXT(steps_text(script), "1200 of 110000 ns, 1 to warm up");
}

static void the_replay_shows_what_a_wait_costs(void) {
    struct script *script = rounds_with((struct made_call){0});
    const struct timeline *timeline = timeline_of(script);
    CU_ASSERT_EQUAL(timeline_window_ns(timeline), 1980 * US);
    CU_ASSERT_EQUAL(timeline->replayed_ns, 1980 * US);
    struct edits edits = {0};
    edits_add(&edits, timeline->schedule.process->sites.items[1], EDIT_NO_WAIT);
    CU_ASSERT_EQUAL(replay_window(timeline, &edits).ns,
                    7 * US + 1800 * US + UINT64_C(17) * QUEUED_GAP_NS);
}

static const struct finding *query_finding(uint64_t query_ns, bool is_behind_work,
                                           uint64_t extra_wait_ns) {
    struct script *script = script_begin();
    for (int i = 0; i < 20; i++) {
        struct made_call query = {"cudaGetDeviceProperties", 11, .ns = query_ns};
        script_launch(script, 10, 3990 * US);
        if (is_behind_work)
            script_call(script, query);
        script_call(script, (struct made_call){"cudaDeviceSynchronize", 12, .ns = extra_wait_ns});
        if (!is_behind_work)
            script_call(script, query);
    }
    return script_report(script)->findings.items[0];
}

static void a_call_saves_only_what_the_gpu_waits_for(void) {
    const struct finding *exposed = query_finding(3 * MS, false, 0),
                         *hidden = query_finding(3 * MS, true, 0);
    CU_ASSERT(exposed->severity == SEVERITY_ERROR && !exposed->gain.is_a_limit);
    CU_ASSERT_EQUAL(exposed->saving_ns, 60 * MS);
    CU_ASSERT_EQUAL(exposed->gain.step_ns, 7 * MS);
    CU_ASSERT_EQUAL(exposed->gain.fixed_step_ns, 4 * MS);
    CU_ASSERT(hidden->severity == SEVERITY_WARNING && !hidden->saving_ns);
}

static void a_saving_that_a_lower_clock_could_eat_is_a_bound(void) {
    const struct finding *finding = query_finding(MS, false, 0);
    CU_ASSERT(finding->gain.is_a_limit && finding->gain.fixed_step_ns == 4 * MS);
}

static void an_untrusted_replay_gives_only_an_upper_bound(void) {
    const struct finding *finding = query_finding(MS, false, 8 * MS);
    CU_ASSERT(finding->severity == SEVERITY_ERROR && finding->gain.is_a_limit);
    CU_ASSERT(!finding->gain.is_replayed && !finding->gain.fixed_step_ns);
    CU_ASSERT_EQUAL(finding->saving_ns, 19 * MS);
}

static void one_kernel_may_take_longer_from_another_line(void) {
    static struct kernel kernel = {.symbol = "advance"};
    struct script *script = script_begin();
    for (uint32_t i = 0; i < 40; i++) {
        struct made_call launch = {"cudaLaunchKernel", 10 + i % 2,
                                   .gpu_ns = i % 2 ? 4 * MS : 20 * US, .subject = 1000};
        script_call(script, launch)->kernel = &kernel;
        if (i % 2)
            script_sync(script, 12);
    }
    const struct gpu_summary *gpu = script_report(script)->gpu;
    CU_ASSERT(!gpu->seems_shared && gpu->busy_ns > gpu->window_ns / 100 * 99);
}

CU_TestInfo timeline_tests[] = {
    TEST(a_saving_that_a_lower_clock_could_eat_is_a_bound),
    TEST(one_kernel_may_take_longer_from_another_line),
    TEST(idle_time_after_a_wait_is_that_waits),
    TEST(idle_time_goes_to_what_the_host_was_doing),
    TEST(idle_time_between_launches_is_theirs),
    TEST(a_host_that_is_late_with_the_second_event_does_not_lengthen_the_work),
    TEST(a_tiny_window_is_not_summed_up),
    TEST(each_device_has_its_own_busy_time),
    TEST(threads_are_replayed_only_if_they_take_turns),
    TEST(the_outer_loop_makes_the_steps),
    TEST(a_few_graphs_outweigh_the_launches_that_warm_up),
    TEST(slow_first_steps_are_warm_up),
    TEST(waits_back_to_back_are_one_step),
    TEST(a_chance_call_does_not_move_the_start_of_a_step),
    TEST(logging_now_and_then_makes_no_steps),
    TEST(the_replay_shows_what_a_wait_costs),
    TEST(a_call_saves_only_what_the_gpu_waits_for),
    TEST(an_untrusted_replay_gives_only_an_upper_bound),
    CU_TEST_INFO_NULL,
};
