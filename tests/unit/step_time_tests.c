/* Which step is drawn, and what is known of those that have left the ring. */
#include "analysis/step_times.h"
#include "rings.h"
#include "suite.h"

/* 40 steps of 1 ms, but one in every `period` takes `long_ms`. */
static struct script *steps_with(int period, uint64_t long_ms) {
    struct script *script = script_begin();
    for (int step = 1; step <= 40; step++) {
        script_launch(script, 10, (step % period ? 1 : long_ms) * MS);
        script_sync(script, 11);
    }
    return script;
}

static struct step_times times_of(struct script *script) {
    return step_times_of(script_report(script), script->run->processes.items[0]);
}

static uint64_t typical_ms(struct script *script) {
    return span_length_ns(times_of(script).typical->span) / MS;
}

static void a_long_step_is_typical_only_if_it_is_common(void) {
    CU_ASSERT_EQUAL(typical_ms(steps_with(3, 50)), 50);
    CU_ASSERT_EQUAL(typical_ms(steps_with(15, 5000)), 1);
}

static void a_host_that_runs_ahead_does_not_shorten_the_steps(void) {
    struct script *script = script_begin();
    for (int step = 0; step < 40; step++)
        script_launch(script, 10, 3 * MS);
    script_sync(script, 11);
    CU_ASSERT_EQUAL(typical_ms(script), 3);
    CU_ASSERT(span_length_ns(times_of(script).typical->on_host) < MS);
}

static void steps_that_have_left_the_ring_keep_their_stall(void) {
    enum { LOST_STEPS = 20, LOST_CALLS = 2 * LOST_STEPS };
    struct script *script = steps_with(15, 70);
    struct process *process = script->run->processes.items[0];
    process->calls.items += LOST_CALLS;
    process->calls.count -= LOST_CALLS;
    process->has_lost_calls = true;
    FOR_EACH (site, process->sites)
        site->rounds = NEW(struct round_maxima);
    struct step_times times = times_of(script);
    CU_ASSERT_EQUAL(times.recent.items[0].number, LOST_STEPS + 1);
    CU_ASSERT_EQUAL_FATAL(times.earlier.count, LOST_STEPS);
    FOR_EACH (average, times.earlier)
        CU_ASSERT_EQUAL(average.ns / MS, average_index + 1 == 15 ? 70 : 1);
}

CU_TestInfo step_time_tests[] = {
    TEST(a_long_step_is_typical_only_if_it_is_common),
    TEST(a_host_that_runs_ahead_does_not_shorten_the_steps),
    TEST(steps_that_have_left_the_ring_keep_their_stall),
    CU_TEST_INFO_NULL,
};
