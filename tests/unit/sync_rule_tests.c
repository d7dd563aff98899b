/* What the replay makes of waits in a loop. */
#include <string.h>

#include "rings.h"
#include "suite.h"

/* The host's work and the GPU's take turns, and could overlap but for the waits. */
static struct report *taking_turns(int waits_per_step, struct made_call wait) {
    struct script *script = script_begin();
    for (int step = 0; step < 50; step++) {
        script_launch(script, 10, 100 * US);
        for (int i = 0; i < waits_per_step; i++) {
            script_pause(script, 150 * US);
            script_launch(script, 11, 200 * US);
            script_call(script, wait);
        }
    }
    return script_report(script);
}

static const struct made_call sync_call = {"cudaDeviceSynchronize", .line = 12};

static void one_wait_a_step_is_a_note_and_several_an_error(void) {
    ASSERT_TEXT(report_summary(taking_turns(1, sync_call)), "note sync-in-loop at 12");
    ASSERT_TEXT(report_summary(taking_turns(4, sync_call)), "error sync-in-loop at 12");
}

static void a_lone_read_back_is_not_told_to_join_others(void) {
    struct made_call read_back = {"cudaMemcpy",     12,           .ns = 10 * US,
                                  .gpu_ns = 2 * US, .subject = 4, .direction = TO_HOST};
    const struct report *lone = taking_turns(1, read_back), *many = taking_turns(4, read_back);
    CU_ASSERT_FATAL(lone->findings.count && many->findings.count);
    CU_ASSERT_PTR_NOT_NULL(strstr(lone->findings.items[0]->advice, "every few steps"));
    CU_ASSERT_PTR_NOT_NULL(strstr(many->findings.items[0]->advice, "once for many launches"));
}

static void a_small_blocking_upload_is_a_wait(void) {
    struct made_call upload = {"cudaMemcpy",     12,           .ns = 10 * US,
                               .gpu_ns = 2 * US, .subject = 4, .direction = TO_DEVICE};
    ASSERT_TEXT(report_summary(taking_turns(4, upload)), "error sync-in-loop at 12");
    upload.api = "cudaMemcpyAsync";
    ASSERT_TEXT(report_summary(taking_turns(4, upload)), "");
}

static void waiting_for_long_work_is_not_flagged(void) {
    struct script *script = script_begin();
    for (int i = 0; i < 200; i++) {
        script_launch(script, 10, 5 * MS);
        script_sync(script, 11);
    }
    ASSERT_TEXT(report_summary(script_report(script)), "");
}

static void a_step_with_a_wait_of_its_own_keeps_none_of_the_others(void) {
    struct script *script = script_begin();
    for (int step = 0; step < 50; step++) {
        script_launch(script, 10, 10 * US);
        for (int i = 0; i < 2; i++) {
            script_pause(script, 400 * US);
            script_launch(script, 11, 400 * US);
            script_sync(script, 12);
        }
        script_pause(script, 400 * US);
        script_launch(script, 13, 10 * US);
        script_sync(script, 14);
    }
    const struct report *report = script_report(script);
    CU_ASSERT_FATAL(report->findings.count);
    CU_ASSERT_DOUBLE_EQUAL(report->findings.items[0]->gain.fixed_step_ns, 1240 * US, 30 * US);
}

static void a_shared_gpu_keeps_its_finding(void) {
    struct made_call late = sync_call;
    late.ns = 2 * MS;
    const struct report *report = taking_turns(4, late);
    CU_ASSERT(report->gpu->seems_shared);
    ASSERT_TEXT(report_summary(report), "error sync-in-loop at 12");
    CU_ASSERT(report->findings.count && report->findings.items[0]->gain.is_a_limit);
}

/* Without either wait alone, the next one would wait just as long. */
static void waits_that_hide_each_other_are_judged_together(void) {
    struct script *script = script_begin();
    for (int step = 0; step < 50; step++) {
        script_launch(script, 10, 100 * US);
        for (int i = 0; i < 8; i++) {
            script_pause(script, 150 * US);
            script_launch(script, 11, 200 * US);
            script_sync(script, 12);
            script_launch(script, 13, 2 * US);
            script_sync(script, 14);
        }
    }
    const struct report *report = script_report(script);
    CU_ASSERT_FATAL(report->findings.count == 2);
    FOR_EACH (finding, report->findings) {
        CU_ASSERT(finding->severity == SEVERITY_ERROR && finding->gain.is_a_limit);
        CU_ASSERT_PTR_NOT_NULL(strstr(finding->evidence, "the waits at 2 lines cost together"));
    }
}

static void assert_note_about(struct raw_frame beneath, const char *remedy) {
    struct made_call wait = sync_call;
    wait.beneath = &beneath;
    const struct report *report = taking_turns(4, wait);
    ASSERT_TEXT(report_summary(report), "note sync-in-loop at 12");
    CU_ASSERT(report->findings.count && strstr(report->findings.items[0]->advice, remedy));
}

static void a_wait_inside_a_library_call_is_a_note(void) {
    static const struct binary cublas = {.path = "/none/libcublas.so.12"};
    assert_note_about((struct raw_frame){.binary = &cublas, .address = 1}, "pointer mode");
    /* Only a Python frame can have a name without a file to read it from. */
    assert_note_about((struct raw_frame){.python_file = "/none/site-packages/library.py",
                                         .python_function = "thrust::reduce",
                                         .python_line = 1},
                      "par_nosync");
}

static void a_librarys_loop_is_named(void) {
    const char *path = source_write("site-packages", "def update(values):\n"
                                                     "    for value in values:\n"
                                                     "        value.item()\n");
    struct made_call wait = sync_call;
    wait.beneath =
        &(struct raw_frame){.python_file = path, .python_function = "update", .python_line = 3};
    const struct report *report = taking_turns(4, wait);
    ASSERT_TEXT(report_summary(report), "error sync-in-loop at 12");
    const struct frame *loop = report->findings.items[0]->library_loop;
    CU_ASSERT(loop && loop->line == 2 && strcmp(loop->file, path) == 0);
    source_remove(path);
}

CU_TestInfo sync_rule_tests[] = {
    TEST(one_wait_a_step_is_a_note_and_several_an_error),
    TEST(a_lone_read_back_is_not_told_to_join_others),
    TEST(a_small_blocking_upload_is_a_wait),
    TEST(waiting_for_long_work_is_not_flagged),
    TEST(a_step_with_a_wait_of_its_own_keeps_none_of_the_others),
    TEST(a_shared_gpu_keeps_its_finding),
    TEST(waits_that_hide_each_other_are_judged_together),
    TEST(a_wait_inside_a_library_call_is_a_note),
    TEST(a_librarys_loop_is_named),
    CU_TEST_INFO_NULL,
};
