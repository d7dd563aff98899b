/* The gate on times, with runs that have a clock of their own. */
#include <stdlib.h>

#include "gate/baseline_file.h"
#include "gate/gate.h"
#include "rings.h"
#include "suite.h"

/* Two kernels, of 2 ms and 1 ms, and a wait. */
struct program {
    int steps;          /* 100 if zero */
    uint64_t slower_ns; /* of the second kernel */
    uint64_t hidden_ns; /* a pause on the host while the kernels run */
    uint64_t pause_ns;  /* a pause after the wait, in every so many steps */
    int pause_period;
    uint64_t scatter_ns; /* the most that chance adds to the first kernel */
    uint64_t late_ns;    /* of each wait, as on a shared GPU */
    uint64_t seed;
    const char *gpu;
};

static struct report *run_of(struct program program) {
    struct script *script = script_begin();
    for (int step = 0; step < (program.steps ? program.steps : 100); step++) {
        script_launch(script, 10,
                      2 * MS +
                          hash_mix(program.seed + 1, (uint64_t)step) % (program.scatter_ns + 1));
        script_launch(script, 11, MS + program.slower_ns);
        script_pause(script, program.hidden_ns);
        script_call(script,
                    (struct made_call){"cudaDeviceSynchronize", 12, .ns = US + program.late_ns});
        if (program.pause_period && step % program.pause_period == program.pause_period - 1)
            script_pause(script, program.pause_ns);
    }
    LIST_ADD(script->run->processes.items[0]->cards,
             (struct card){.name = program.gpu ? program.gpu : "a card"});
    return script_report(script);
}

/* The verdict at 10%, and the lines that fail. The baseline goes through its file's form. */
static const char *verdict_on(struct program old, struct program now) {
    struct report *accepted = run_of(old), *report = run_of(now);
    struct baseline *written = baseline_of(accepted), *read = NEW(struct baseline);
    CU_ASSERT_FATAL(!times_why_unsound(accepted));
    written->times = times_of(accepted);
    json_t *document = baseline_json(written);
    char *text = json_dumps(document, 0);
    CU_ASSERT_FATAL(!baseline_parse(read, text));
    free(text);
    json_decref(document);
    gate_apply(
        &(struct gate){SEVERITY_WARNING, read, .judges_times = true, .most_slowdown_percent = 10},
        report);
    const char *verdict = arena_format("%d", report->verdict->status);
    FOR_EACH (finding, report->findings)
        if (finding->fails_gate)
            verdict = arena_format("%s %s at %u", verdict, finding->rule->name,
                                   finding_location(finding)->line);
    return verdict;
}

static const struct program plain = {0};

static void a_slower_kernel_fails_at_its_line_once_the_step_is_over(void) {
    ASSERT_TEXT(verdict_on(plain, (struct program){.slower_ns = 250 * US}), "0");
    ASSERT_TEXT(verdict_on(plain, (struct program){.slower_ns = 350 * US}),
                "1 step-slowdown at 11");
    ASSERT_TEXT(verdict_on((struct program){.slower_ns = MS}, plain), "0");
}

static void a_slower_kernel_fails_behind_a_slow_host_too(void) {
    ASSERT_TEXT(verdict_on((struct program){.hidden_ns = 6 * MS},
                           (struct program){.hidden_ns = 6 * MS, .slower_ns = MS}),
                "1 step-slowdown at 11");
}

static void a_pause_on_the_host_fails_however_often_it_comes(void) {
    const int periods[] = {1, 3, 5, 6, 20, 200};
    for (size_t i = 0; i < COUNT_OF(periods); i++) {
        struct program pausing = {1000, .pause_ns = 30 * MS, .pause_period = periods[i]};
        ASSERT_TEXT(verdict_on((struct program){.steps = 1000}, pausing), "1 step-slowdown at 10");
    }
}

static void a_pause_behind_the_gpus_work_passes(void) {
    ASSERT_TEXT(verdict_on(plain, (struct program){.hidden_ns = 2 * MS}), "0");
}

static void one_or_two_stalls_may_be_the_machines(void) {
    ASSERT_TEXT(verdict_on(plain, (struct program){.pause_ns = 500 * MS, .pause_period = 40}), "0");
}

static void known_stalls_pass_at_any_length_until_they_grow(void) {
    const int periods[] = {4, 5, 6, 25}, lengths[] = {31, 49, 77, 100, 103, 400};
    for (size_t p = 0; p < COUNT_OF(periods); p++) {
        for (size_t i = 0; i < COUNT_OF(lengths) * COUNT_OF(lengths); i++) {
            struct program old = {lengths[i / COUNT_OF(lengths)], .pause_ns = 30 * MS,
                                  .pause_period = periods[p]},
                           now = old;
            now.steps = lengths[i % COUNT_OF(lengths)];
            ASSERT_TEXT(verdict_on(old, now), "0");
        }
    }
    ASSERT_TEXT(verdict_on((struct program){.pause_ns = 30 * MS, .pause_period = 10},
                           (struct program){.pause_ns = 60 * MS, .pause_period = 10}),
                "1 step-slowdown at 10");
}

static void steps_of_random_length_pass_with_other_seeds(void) {
    struct program old = {40, .scatter_ns = 10 * MS}, now = old;
    for (now.seed = 1; now.seed <= 20; now.seed++)
        ASSERT_TEXT(verdict_on(old, now), "0");
    now.slower_ns = 6 * MS;
    ASSERT_TEXT(verdict_on(old, now), "1 step-slowdown at 11");
}

static void times_that_cannot_be_compared_get_no_verdict(void) {
    ASSERT_TEXT(verdict_on(plain, (struct program){.gpu = "another card"}), "3");
    ASSERT_TEXT(verdict_on(plain, (struct program){.late_ns = 5 * MS}), "3");
    ASSERT_TEXT(verdict_on(plain, (struct program){.steps = 4}), "3");
}

CU_TestInfo slowdown_tests[] = {
    TEST(a_slower_kernel_fails_at_its_line_once_the_step_is_over),
    TEST(a_slower_kernel_fails_behind_a_slow_host_too),
    TEST(a_pause_on_the_host_fails_however_often_it_comes),
    TEST(a_pause_behind_the_gpus_work_passes),
    TEST(one_or_two_stalls_may_be_the_machines),
    TEST(known_stalls_pass_at_any_length_until_they_grow),
    TEST(steps_of_random_length_pass_with_other_seeds),
    TEST(times_that_cannot_be_compared_get_no_verdict),
    CU_TEST_INFO_NULL,
};
