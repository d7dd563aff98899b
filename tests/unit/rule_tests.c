/* What each rule flags and what it does not, on runs that are built by hand. */
#include "runs.h"
#include "suite.h"

#define ASSERT_FINDS(run, expected) ASSERT_TEXT(report_summary(run_report(run)), expected)

static struct run *only(struct calls calls) {
    struct run *run = run_lasting(1000 * MS);
    run_add(run, calls);
    return run;
}

static struct site *first_site(const struct run *run) {
    return run->processes.items[0]->sites.items[0];
}

/* Each object is destroyed at the next line, and all but the first are made again. */
static struct run *churn(const char *create, const char *destroy, uint64_t count,
                         uint64_t each_ns) {
    struct run *run = only((struct calls){create, 5, .count = count, each_ns, .amount = 4096});
    first_site(run)->recreated = count - 1;
    run_add(run, (struct calls){destroy, 6, .count = count, each_ns, .cause = first_site(run)});
    return run;
}

static void severity_follows_cost(void) {
    const char *api = "cudaGetDeviceProperties";
    ASSERT_FINDS(only((struct calls){api, 5, .count = 100, MS}),
                 "error device-properties-in-loop at 5");
    ASSERT_FINDS(only((struct calls){api, 5, .count = 100, 50}),
                 "warning device-properties-in-loop at 5");
    ASSERT_FINDS(only((struct calls){api, 5, 70, .count = 100, 50}),
                 "note device-properties-in-loop at 5");
}

static void few_calls_are_a_finding_only_if_costly(void) {
    const char *api = "cudaGetDeviceProperties";
    ASSERT_FINDS(only((struct calls){api, 5, .count = 7, MS}), "");
    ASSERT_FINDS(only((struct calls){api, 5, .count = 8, MS}),
                 "warning device-properties-in-loop at 5");
    ASSERT_FINDS(only((struct calls){api, 5, .count = 3, 20 * MS}),
                 "error device-properties-in-loop at 5");
}

static void the_saving_leaves_one_call(void) {
    struct run *run = only((struct calls){"cudaGetDeviceProperties", 5, .count = 100, MS});
    const struct finding *finding = run_report(run)->findings.items[0];
    CU_ASSERT(finding->saving_ns && !finding->gain.is_a_limit);
    CU_ASSERT_EQUAL(finding->saving_ns, 99 * MS);
}

static void one_query_for_each_device_is_needed(void) {
    struct run *devices = run_lasting(1000 * MS), *lines = run_lasting(1000 * MS);
    for (int i = 0; i < 20; i++) {
        run_add(devices, (struct calls){"cudaGetDeviceProperties", 5, .count = 1, MS, .device = i});
        run_add(lines, (struct calls){"cudaGetDeviceProperties", 5 + i, .count = 1, MS});
    }
    ASSERT_FINDS(devices, "");
    const struct report *report = run_report(lines);
    CU_ASSERT_FATAL(report->findings.count == 1);
    CU_ASSERT_EQUAL(report->findings.items[0]->line_count, 20);
}

static void only_slow_attributes_are_flagged(void) {
    struct calls calls = {"cudaDeviceGetAttribute", 5, .count = 100, 400 * US};
    struct run *clock = only(calls);
    first_site(clock)->attribute = ATTRIBUTE_CLOCK_RATE;
    ASSERT_FINDS(clock, "error slow-attribute-in-loop at 5");
    calls.each_ns = 40;
    ASSERT_FINDS(only(calls), "");
}

static void polling_rarely_is_the_fix(void) {
    ASSERT_FINDS(only((struct calls){"cudaMemGetInfo", 5, .count = 10, 6 * US, MS}),
                 "warning slow-query-in-loop at 5");
    ASSERT_FINDS(only((struct calls){"cudaMemGetInfo", 5, .count = 10, 6 * US, 100 * MS}), "");
}

static void objects_churn_only_if_made_again(void) {
    ASSERT_FINDS(churn("cudaMalloc", "cudaFree", 200, 50 * US), "error allocation-churn at 5");
    ASSERT_FINDS(churn("cudaMallocHost", "cudaFreeHost", 20, MS), "error pinned-memory-churn at 5");
    ASSERT_FINDS(churn("cublasCreate", "cublasDestroy", 20, MS), "error object-churn at 5");
    ASSERT_FINDS(only((struct calls){"cudaMalloc", 5, .count = 200, 50 * US, .amount = 4096}), "");
    ASSERT_FINDS(only((struct calls){"cuModuleLoadData", 5, .count = 200, MS}), "");
}

static void a_pool_is_flagged_only_if_it_is_slow(void) {
    ASSERT_FINDS(churn("cudaMallocAsync", "cudaFreeAsync", 200, 100 * US),
                 "error pool-release at 5");
    ASSERT_FINDS(churn("cudaMallocAsync", "cudaFreeAsync", 200, US), "");
}

static struct run *copies(const char *api, uint64_t bytes, enum api_direction direction,
                          uint64_t each_ns) {
    struct run *run = only((struct calls){api, 5, .count = 500, each_ns, 10 * US, bytes});
    first_site(run)->direction = direction;
    first_site(run)->sampled = 9;
    return run;
}

static void a_site_belongs_to_the_first_rule_that_flags_it(void) {
    ASSERT_FINDS(copies("cudaMemcpy", 4, TO_HOST, 8 * US), "warning sync-in-loop at 5");
    ASSERT_FINDS(copies("cudaMemcpy", 4, TO_DEVICE, 8 * US), "warning small-copies-in-loop at 5");
    ASSERT_FINDS(copies("cudaMemcpy", 4, TO_HOST, 500 * US), "");
    ASSERT_FINDS(copies("cudaMemcpy", 1 << 20, TO_DEVICE, 80 * US), "");
}

static void an_asynchronous_copy_needs_pinned_memory(void) {
    struct run *pageable = copies("cudaMemcpyAsync", 1 << 20, TO_DEVICE, 80 * US);
    first_site(pageable)->pageable = 9;
    ASSERT_FINDS(pageable, "error pageable-async-copy at 5");
    ASSERT_FINDS(copies("cudaMemcpyAsync", 1 << 20, TO_DEVICE, 3 * US), "");
}

static void a_small_grid_is_a_note(void) {
    for (uint64_t blocks = 131; blocks <= 132; blocks++) {
        struct run *run =
            only((struct calls){"cudaLaunchKernel", 5, .count = 99, MS, .amount = blocks});
        first_site(run)->multiprocessors = 132;
        ASSERT_FINDS(run, blocks < 132 ? "note underfilled-grid at 5" : "");
    }
}

static void a_slow_call_must_repeat_its_arguments(void) {
    struct calls calls = {"cudaDeviceSetLimit", 5, .count = 300, 100 * US};
    struct run *same = only(calls);
    first_site(same)->same_arguments = 299;
    ASSERT_FINDS(same, "error repeated-slow-call at 5");
    ASSERT_FINDS(only(calls), "");
}

static void processes_that_overlap_save_their_time_once(void) {
    struct calls calls = {"cudaGetDeviceProperties", 5, .count = 101, MS};
    struct run *run = only(calls);
    run_add_process(run, 1000 * MS);
    run_add(run, calls);
    const struct report *report = run_report(run);
    CU_ASSERT_FATAL(report->findings.count == 1);
    CU_ASSERT_EQUAL(report->findings.items[0]->gain.summed_ns, 200 * MS);
    CU_ASSERT_EQUAL(report->findings.items[0]->saving_ns, 100 * MS);
}

CU_TestInfo rule_tests[] = {
    TEST(severity_follows_cost),
    TEST(few_calls_are_a_finding_only_if_costly),
    TEST(the_saving_leaves_one_call),
    TEST(one_query_for_each_device_is_needed),
    TEST(only_slow_attributes_are_flagged),
    TEST(polling_rarely_is_the_fix),
    TEST(objects_churn_only_if_made_again),
    TEST(a_pool_is_flagged_only_if_it_is_slow),
    TEST(a_site_belongs_to_the_first_rule_that_flags_it),
    TEST(an_asynchronous_copy_needs_pinned_memory),
    TEST(a_small_grid_is_a_note),
    TEST(a_slow_call_must_repeat_its_arguments),
    TEST(processes_that_overlap_save_their_time_once),
    CU_TEST_INFO_NULL,
};
