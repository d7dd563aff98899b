/* The lines of backward passes and of the work in graphs, on runs that are built by hand. */
#include "base/text.h"
#include "gate/baseline_file.h"
#include "gate/known_entries.h"
#include "rules/sync_advice.h"
#include "runs.h"
#include "suite.h"

/* A call in a library, on a thread that works for this line of the user's; 0 for none. */
static void add_worker_queries(struct run *run, uint32_t caller_line) {
    struct site *site =
        run_add(run, (struct calls){"cudaMemGetInfo", caller_line, 7, 1000, MS, .gap_ns = 10 * US});
    struct stack *own = NEW(struct stack), *caller = NEW(struct stack);
    LIST_ADD(own->frames, site->stack->frames.items[0]);
    LIST_ADD(caller->frames, site->stack->frames.items[1]);
    own->caller = caller_line ? caller : NULL;
    site->stack = own;
}

static void a_backward_line_leaves_the_fingerprint_as_it_was(void) {
    struct run *without = run_lasting(5000 * MS), *with = run_lasting(5000 * MS);
    add_worker_queries(without, 0);
    add_worker_queries(with, 20);
    struct report *before = run_report(without), *after = run_report(with);
    ASSERT_TEXT(report_summary(before), "error slow-query-in-loop at 7");
    ASSERT_TEXT(report_summary(after), "error slow-query-in-loop at 20");
    ASSERT_TEXT(after->findings.items[0]->fingerprint, before->findings.items[0]->fingerprint);
}

static void a_first_baseline_sees_two_backward_lines_as_one(void) {
    struct run *run = run_lasting(5000 * MS);
    add_worker_queries(run, 20);
    add_worker_queries(run, 30);
    struct report *report = run_report(run);
    struct baseline first = {0};
    CU_ASSERT_FATAL(
        !baseline_parse(&first, "{\"cudaspy_baseline\": 1, \"findings\": [], \"watched\": []}"));
    baseline_entries all = baseline_entries_of(report),
                     known = entries_known_to(&first, report, all);
    CU_ASSERT_FATAL(all.count == 2 && known.count == 1);
    CU_ASSERT_EQUAL(known.items[0]->calls, 2000);
}

static void a_wait_in_a_native_node_has_advice_of_its_own(void) {
    struct frame frame = {.module = "libtorch_cuda.so", .origin = ORIGIN_DEPENDENCY};
    struct trace trace = {{&frame, 1}, &frame, .own = &trace, .backward_node = "IndexBackward0"};
    struct site site = {.api = api_by_name("cudaStreamSynchronize")};
    struct finding finding = {.trace = &trace, .primary = &site};
    CU_ASSERT(starts_with(sync_advice(&finding), "IndexBackward0 waits"));
    trace.python = &frame; /* A node in Python has a line that can be changed. */
    CU_ASSERT(!strstr(sync_advice(&finding), "IndexBackward0"));
}

static struct site *add_graph_launches(struct run *run, const struct site *captured,
                                       struct calls launches) {
    static const struct kernel kernel = {.symbol = "advance"};
    struct graph_contents *graph = NEW(struct graph_contents);
    for (int i = 0; i < 3; i++)
        LIST_ADD(graph->nodes, (struct graph_member){captured, &kernel});
    struct site *site = run_add(run, launches);
    site->graph = graph;
    return site;
}

static void like_graphs_add_up_over_processes_without_their_failed_launches(void) {
    struct run *run = run_lasting(1000 * MS);
    const struct site *captured = run_add(run, (struct calls){"cudaLaunchKernel", 10, .count = 3});
    add_graph_launches(run, captured, (struct calls){"cudaGraphLaunch", 20, .count = 10});
    run_add_process(run, 1000 * MS);
    add_graph_launches(run, captured, (struct calls){"cudaGraphLaunch", 30, .count = 45})->errors =
        5;
    struct report *report = run_report(run);
    total_list graphs =
        totals_of(report->symbolizer, report->ledger.graphs, KEYS(by_graph), COST_GPU_NS);
    CU_ASSERT_FATAL(graphs.count == 1);
    const struct total *graph = graphs.items[0];
    CU_ASSERT(graph->costs[COST_LAUNCHES] == 50 && !graph->costs[COST_GPU_SAMPLES]);
    CU_ASSERT_EQUAL(graph_launch_trace(report->symbolizer, graph)->user->line, 30);
    total_list work =
        totals_of(report->symbolizer, report->ledger.work, KEYS(by_work), COST_LAUNCHES);
    ASSERT_TEXT(work.items[0]->lead->kernel->symbol, "advance");
    CU_ASSERT_EQUAL(work.items[0]->costs[COST_IN_GRAPHS], 150);
    CU_ASSERT_EQUAL(total_trace(report->symbolizer, work.items[0])->user->line, 10);
}

CU_TestInfo line_tests[] = {
    TEST(a_backward_line_leaves_the_fingerprint_as_it_was),
    TEST(a_first_baseline_sees_two_backward_lines_as_one),
    TEST(a_wait_in_a_native_node_has_advice_of_its_own),
    TEST(like_graphs_add_up_over_processes_without_their_failed_launches),
    CU_TEST_INFO_NULL,
};
