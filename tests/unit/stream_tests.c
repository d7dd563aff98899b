/* The order that streams, events and devices give to the GPU's work. */
#include "rings.h"
#include "suite.h"

/* When a kernel that is submitted at time 0 starts. */
static uint64_t start_on(struct stream_model *model, int device, uint16_t stream, uint64_t ns) {
    struct call call =
        lone_call((struct made_call){"cudaLaunchKernel", .stream = stream, .device = device});
    return stream_model_queue(model, &call, &(struct work){.duration_ns = ns}).start_ns;
}

static uint64_t awaited_ns(struct stream_model *model, struct made_call made) {
    struct call call = lone_call(made);
    return stream_model_awaited(model, &call).until_ns;
}

static void use_event(struct stream_model *model, const char *api, uint16_t stream) {
    struct call call = lone_call((struct made_call){api, .subject = 7, .stream = stream});
    stream_model_await_events(model, &call);
    stream_model_record_events(model, &call);
}

static void streams_overlap_and_each_keeps_its_order(void) {
    struct stream_model *model = NEW(struct stream_model);
    CU_ASSERT_EQUAL(start_on(model, 0, BLOCKING_A, 100 * US), 2000);
    CU_ASSERT_EQUAL(start_on(model, 0, BLOCKING_B, 50 * US), 2000);
    CU_ASSERT_EQUAL(start_on(model, 0, BLOCKING_A, 100 * US), 103200);
    CU_ASSERT_EQUAL(
        awaited_ns(model, (struct made_call){"cudaStreamSynchronize", .stream = BLOCKING_B}),
        52000);
    CU_ASSERT_EQUAL(awaited_ns(model, (struct made_call){.api = "cudaDeviceSynchronize"}), 203200);
}

static void an_event_holds_only_the_work_before_it(void) {
    struct stream_model *model = NEW(struct stream_model);
    start_on(model, 0, FREE_A, 100 * US);
    use_event(model, "cudaEventRecord", FREE_A);
    start_on(model, 0, FREE_A, 500 * US);
    use_event(model, "cudaStreamWaitEvent", FREE_B);
    CU_ASSERT_EQUAL(start_on(model, 0, FREE_B, US), 103200);
    CU_ASSERT_EQUAL(awaited_ns(model, (struct made_call){"cudaEventSynchronize", .subject = 7}),
                    102000);
}

static void the_legacy_stream_is_a_barrier_for_blocking_streams(void) {
    struct stream_model *model = NEW(struct stream_model);
    start_on(model, 0, BLOCKING_A, 100 * US);
    start_on(model, 0, FREE_A, 900 * US);
    CU_ASSERT_EQUAL(start_on(model, 0, 0, 10 * US), 103200);
    CU_ASSERT_EQUAL(start_on(model, 0, BLOCKING_B, US), 114400);
    CU_ASSERT_EQUAL(start_on(model, 0, FREE_B, US), 2000);
}

static void a_sync_does_not_wait_for_later_legacy_work(void) {
    struct stream_model *model = NEW(struct stream_model);
    start_on(model, 0, BLOCKING_A, 100 * US);
    start_on(model, 0, 0, 500 * US);
    CU_ASSERT_EQUAL(
        awaited_ns(model, (struct made_call){"cudaStreamSynchronize", .stream = BLOCKING_A}),
        102000);
}

static void devices_do_not_wait_for_each_other(void) {
    struct stream_model *model = NEW(struct stream_model);
    start_on(model, 0, 0, 100 * US);
    CU_ASSERT_EQUAL(start_on(model, 1, BLOCKING_A, 10 * US), 2000);
    CU_ASSERT_EQUAL(awaited_ns(model, (struct made_call){"cudaDeviceSynchronize", .device = 1}),
                    12000);
}

static void a_wait_that_ended_early_empties_the_queue(void) {
    struct stream_model *model = NEW(struct stream_model);
    struct call sync = lone_call((struct made_call){.api = "cudaDeviceSynchronize"});
    start_on(model, 0, FREE_A, 100 * US);
    stream_model_settle(model, &sync, 60 * US);
    CU_ASSERT_EQUAL(start_on(model, 0, FREE_A, US), 61200);
}

CU_TestInfo stream_tests[] = {
    TEST(streams_overlap_and_each_keeps_its_order),
    TEST(an_event_holds_only_the_work_before_it),
    TEST(the_legacy_stream_is_a_barrier_for_blocking_streams),
    TEST(a_sync_does_not_wait_for_later_legacy_work),
    TEST(devices_do_not_wait_for_each_other),
    TEST(a_wait_that_ended_early_empties_the_queue),
    CU_TEST_INFO_NULL,
};
