/* What a report shows besides its findings: the GPU's time, failed calls, lines and start-up. */
#include <stdlib.h>

#include "analysis/error_names.h"
#include "base/text.h"
#include "engine/rule.h"
#include "phrases/failures.h"
#include "phrases/finding.h"
#include "phrases/summary.h"
#include "render/formats.h"
#include "render/json/report.h"
#include "runs.h"
#include "suite.h"

#define ASSERT_HAS(text, part) ASSERT_TEXT(strstr(text, part) ? (part) : (text), part)

static const char *rendered(const struct report *report, const char *format) {
    char *text;
    size_t size;
    struct output out = {.file = open_memstream(&text, &size)};
    renderer_named(format)(&out, report);
    fclose(out.file);
    const char *copy = arena_string(text);
    free(text);
    return copy;
}

static const char *const laid_out[] = {"text", "markdown", "html"};

static struct site *once(struct run *run, const char *api, uint32_t line, uint64_t ns) {
    return run_add(run, (struct calls){api, line, .count = 1, .each_ns = ns});
}

static const struct trace *trace_at(struct report *report, uint32_t line) {
    return trace_of(report->symbolizer, once(run_lasting(MS), "cudaFree", line, US)->stack);
}

static struct charge *charge_at(uint32_t line, const char *api, enum cost_kind kind, uint64_t ns) {
    struct charge *charge = NEW(struct charge);
    charge->site = once(run_lasting(MS), api, line, US);
    charge->costs[kind] = ns;
    return charge;
}

static void add_work(struct report *report, const char *name, uint32_t line, uint64_t gpu_ns) {
    struct charge *charge =
        charge_at(line, name ? "cudaLaunchKernel" : "cudaMemsetAsync", COST_GPU_NS, gpu_ns);
    struct kernel *kernel = NEW(struct kernel);
    kernel->symbol = name;
    charge->kernel = ((struct site *)charge->site)->kernel = name ? kernel : NULL;
    charge->costs[COST_USUAL_NS] = gpu_ns;
    charge->costs[COST_GPU_SAMPLES] = gpu_ns ? 5 : 0;
    LIST_ADD(report->ledger.work, charge);
    LIST_ADD(((struct gpu_summary *)report->gpu)->busy, charge);
}

static struct report *plain_report(void) {
    struct run *run = run_lasting(5000 * MS);
    run_api_total(run, once(run, "cudaMalloc", 3, MS)->api)->calls = 1;
    struct report *report = run_report(run);
    report->why_no_gpu_time = NULL;
    return report;
}

/* 100 steps of 10 ms, of which the GPU is busy for 4. */
static struct gpu_summary *add_gpu(struct report *report) {
    const struct process *process = report->run->processes.items[0];
    struct step_summary *steps = NEW(struct step_summary);
    *steps = (struct step_summary){102, 2, 100, 10 * MS, trace_at(report, 41)->user};
    struct gpu_summary *gpu = NEW(struct gpu_summary);
    *gpu = (struct gpu_summary){400 * MS,
                                600 * MS,
                                1000 * MS,
                                .steps = steps,
                                .start_up_ns = 4000 * MS,
                                .replay_error = 0.25};
    LIST_ADD(gpu->devices, (struct device_time){process, 0, 400 * MS, 1000 * MS, 0});
    struct charge *idle[] = {charge_at(44, "cudaFree", COST_USUAL_NS, 300 * MS),
                             charge_at(88, "cudaFree", COST_USUAL_NS, 200 * MS)};
    idle[0]->cause = IDLE_HOST;
    idle[0]->from = once(run_lasting(MS), "cudaFree", 52, US);
    gpu->idle = totals_of(report->symbolizer, (charge_list){idle, COUNT_OF(idle)},
                          KEYS(by_idle_cause), COST_USUAL_NS);
    report->gpu = gpu;
    add_work(report, "multiply_sgemm", 61, 300 * MS);
    add_work(report, "unsampled", 62, 0);
    add_work(report, NULL, 63, 100 * MS);
    return gpu;
}

static struct finding *add_note(struct report *report) {
    struct finding *finding = NEW(struct finding);
    *finding = (struct finding){rules[0],
                                SEVERITY_NOTE,
                                SEVERITY_NOTE,
                                "0",
                                "the GPU waits",
                                NULL,
                                "load ahead",
                                .trace = trace_at(report, 44),
                                .process = report->run->processes.items[0],
                                .gap_start = trace_at(report, 52),
                                .library_loop = trace_at(report, 7)->user,
                                .calls = 100,
                                .saving_ns = 200 * MS,
                                .gain = {.is_replayed = true,
                                         .summed_ns = 200 * MS,
                                         .share = 0.2,
                                         .step_ns = 10 * MS,
                                         .fixed_step_ns = 8 * MS}};
    LIST_ADD(report->findings, finding);
    report->severity_counts[SEVERITY_NOTE]++;
    return finding;
}

static void every_layout_says_where_a_step_goes(void) {
    struct report *report = plain_report();
    struct gpu_summary *gpu = add_gpu(report);
    gpu->is_partial = gpu->seems_shared = true;
    for (size_t i = 0; i < COUNT_OF(laid_out); i++) {
        const char *text = rendered(report, laid_out[i]);
        const char *const parts[] = {"102 steps of 10.0 ms (/none/train.py:41)",
                                     "GPU busy",
                                     "4.00 ms  40%",
                                     "/none/train.py:61",
                                     "matmul",
                                     "6.00 ms  60%",
                                     "3.00 ms",
                                     "/none/train.py:44",
                                     "the host ran up to here from line 52",
                                     "/none/train.py:88",
                                     "after a sync"};
        for (size_t part = 0; part < COUNT_OF(parts); part++)
            ASSERT_HAS(text, parts[part]);
        ASSERT_HAS(text, "only the last 100 steps. Start-up took 4.00 s with 2 warm-up steps");
        ASSERT_HAS(text, "The GPU seems shared");
        ASSERT_HAS(text, "fills");
    }
    const char *text = rendered(report, "text");
    ASSERT_HAS(text, "1.00 ms  elsewhere");
    CU_ASSERT(strstr(text, "multiply") < strstr(text, "fills") &&
              strstr(text, "fills") < strstr(text, "unsampled"));
}

static void several_devices_without_steps_give_an_average_and_each_share(void) {
    struct report *report = plain_report();
    struct gpu_summary *gpu = add_gpu(report);
    LIST_ADD(gpu->devices,
             (struct device_time){gpu->devices.items->process, 1, 1000 * MS, 1000 * MS, 0});
    gpu->busy_ns += 1000 * MS;
    gpu->window_ns += 1000 * MS;
    gpu->steps = NULL;
    const char *text = rendered(report, "text");
    ASSERT_HAS(text, "1.00 s of work");
    ASSERT_HAS(text, "GPU busy  700 ms  70%");
    ASSERT_HAS(text, "150 ms  /none/train.py:44");
    ASSERT_HAS(text, "the average of 2 GPUs");
    ASSERT_HAS(text, "Busy for 40% on GPU 0, 100% on GPU 1.");
}

static void an_idle_gpu_is_never_called_fine(void) {
    struct report *report = plain_report();
    struct gpu_summary *gpu = add_gpu(report);
    ASSERT_TEXT(phrase_outcome(report), "GPU 60% idle");
    gpu->idle_ns = 100 * MS;
    ASSERT_TEXT(phrase_outcome(report), "no rule applies");
    struct finding *note = add_note(report);
    ASSERT_TEXT(phrase_outcome(report), "1 note");
    note->saving_ns = 0;
    gpu->idle_ns = 600 * MS;
    ASSERT_TEXT(phrase_outcome(report), "GPU 60% idle, 1 note");
}

static void a_leading_note_is_shown_in_full_in_every_format(void) {
    static const char *const formats[] = {"text", "markdown", "html", "sarif", "junit", "github"};
    struct report *report = plain_report();
    add_gpu(report);
    add_note(report);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const char *text = rendered(report, formats[i]);
        ASSERT_HAS(text, "A step would take about 8.00 ms (20%");
        ASSERT_HAS(text, " of the steady state");
        ASSERT_HAS(text, "the gap on the host begins after /none/train.py:52");
        ASSERT_HAS(text, "inside a dependency by the loop at /none/train.py:7");
    }
    report->gpu = NULL;
    CU_ASSERT_PTR_NULL(strstr(rendered(report, "text"), "fix: "));
}

static void a_saving_says_how_sure_it_is(void) {
    struct finding *finding = add_note(plain_report());
    finding->gain.is_a_limit = true;
    ASSERT_TEXT(phrase_saving(finding), "A step would take 8.00 ms at best (up to 20% less).");
    finding->gain.step_ns = finding->gain.fixed_step_ns = 0;
    ASSERT_TEXT(phrase_saving(finding), "Saves up to 200 ms.");
    finding->gain.is_replayed = false;
    ASSERT_TEXT(phrase_saving(finding), "Saves up to 200 ms; less if the GPU is busy meanwhile.");
}

static void the_lack_of_gpu_time_is_explained(void) {
    struct report *report = plain_report();
    report->why_no_gpu_time = "it was turned off";
    for (size_t i = 0; i < COUNT_OF(laid_out); i++)
        ASSERT_HAS(rendered(report, laid_out[i]), "no GPU time: it was turned off");
    ASSERT_HAS(rendered(report, "json"), "\"gpu\": null");
}

static void json_has_the_gpu_and_the_kernels_time(void) {
    struct report *report = plain_report();
    add_gpu(report);
    json_t *document = json_report(report);
    json_int_t busy = 0, idle = 0, window = 0, ns = 0, kernel_ns = 0;
    int line = 0, from = 0, samples = -1;
    double error = 0;
    const char *cause = NULL;
    CU_ASSERT_EQUAL(json_unpack(document,
                                "{s{sI sI sI sf s[{ss sI s{si} s{s{si}}}]} s[{sI} {sn si}]}", "gpu",
                                "busy_ns", &busy, "idle_ns", &idle, "window_ns", &window,
                                "replay_error", &error, "idle", "cause", &cause, "ns", &ns, "site",
                                "line", &line, "from", "user_site", "line", &from, "kernels",
                                "gpu_ns", &kernel_ns, "gpu_ns", "gpu_samples", &samples),
                    0);
    CU_ASSERT(busy == 400 * MS && idle == 600 * MS && window == 1000 * MS && error == 0.25);
    ASSERT_TEXT(cause, "host");
    CU_ASSERT(ns == 300 * MS && line == 44 && from == 52 && kernel_ns == 300 * MS && !samples);
    json_decref(document);
}

static void add_failing(struct run *run, struct calls calls, uint32_t status, uint64_t at_ns) {
    struct site *site = run_add(run, calls);
    site->errors = calls.count;
    site->first_error = status;
    site->first_error_ns = at_ns;
    run_api_total(run, site->api)->errors += calls.count;
}

static void each_layer_has_its_own_names_for_errors(void) {
    ASSERT_TEXT(error_name(api_by_name("cudaMalloc"), 2), "cudaErrorMemoryAllocation");
    ASSERT_TEXT(error_name(api_by_name("cuMemAlloc"), 2), "CUDA_ERROR_OUT_OF_MEMORY");
    ASSERT_TEXT(error_name(api_by_name("cublasCreate"), 3), "CUBLAS_STATUS_ALLOC_FAILED");
    CU_ASSERT_PTR_NULL(error_name(api_by_name("cudaMalloc"), 12345));
}

static void a_broken_capture_names_the_latest_call_before_it(void) {
    struct run *run = run_lasting(1000 * MS);
    add_failing(run, (struct calls){"cudaStreamEndCapture", 30, .count = 1}, 901, 3 * MS);
    add_failing(run, (struct calls){"cudaMalloc", 10, .count = 1}, 900, 1 * MS);
    add_failing(run, (struct calls){"cudaMemcpy", 20, .count = 1}, 906, 2 * MS);
    add_failing(run, (struct calls){"cudaFree", 40, .count = 1}, 900, 4 * MS);
    string_list lines = phrase_failures(run_report(run)->failures, phrase_line, 1);
    CU_ASSERT_EQUAL_FATAL(lines.count, 3);
    ASSERT_HAS(lines.items[0], "cudaMalloc returned cudaErrorStreamCaptureUnsupported once at");
    ASSERT_HAS(lines.items[1], "train.py:30; cudaMemcpy at /none/train.py:20 broke the capture");
    ASSERT_TEXT(lines.items[2], "2 more calls; `--all` lists them");
}

static void probes_and_getters_do_not_hide_a_real_failure(void) {
    struct run *run = run_lasting(1000 * MS);
    add_failing(run, (struct calls){"cuDeviceGetAttribute", 5, 9, .count = 4}, 1, MS);
    add_failing(run, (struct calls){"cudaMalloc", 6, 9, .count = 3}, 2, 2 * MS);
    add_failing(run, (struct calls){"cudaMalloc", 6, 11, .count = 2}, 2, 3 * MS);
    struct api_total *getter = run_api_total(run, api_by_name("cudaGetLastError"));
    getter->calls = getter->errors = 5;
    struct report *report = run_report(run);
    for (size_t i = 0; i < COUNT_OF(laid_out); i++)
        ASSERT_HAS(rendered(report, laid_out[i]),
                   "cudaMalloc returned cudaErrorMemoryAllocation 5 times at /none/train.py:6");
    CU_ASSERT_EQUAL(phrase_failures(report->failures, phrase_line, 3).count, 1);
    string_list all = phrase_failures(report->failures, phrase_line, SIZE_MAX);
    CU_ASSERT_EQUAL_FATAL(all.count, 3);
    ASSERT_HAS(all.items[1], "a library's probe");
    ASSERT_TEXT(all.items[2], "cudaGetLastError returned an error 5 times");
    ASSERT_TEXT(phrase_calls(report), "9 CUDA calls");
    ASSERT_TEXT(phrase_outcome(report), "no findings, 5 failed calls");
}

static total_list lines_of(const struct report *report) {
    return totals_of(report->symbolizer, report->ledger.calls, KEYS(by_place), COST_HOST_NS);
}

static void starting_cuda_is_told_apart_once_for_each_device(void) {
    struct run *run = run_lasting(5000 * MS);
    once(run, "cudaGetDeviceCount", 1, 200 * MS);
    once(run, "cudaMalloc", 2, 100 * MS);
    once(run, "cudaMalloc", 3, 50 * MS);
    once(run, "cudaSetDevice", 4, 110 * MS)->device = 1;
    once(run, "cudaMalloc", 5, 40 * MS)->device = 1;
    struct report *report = run_report(run);
    ASSERT_HAS(phrase_totals(report), "took 500 ms (410 ms to start CUDA)");
    api_total_list rows = apis_with_start_apart(run, report->ledger.cuda_start);
    CU_ASSERT_EQUAL_FATAL(rows.count, 2);
    ASSERT_TEXT(rows.items[0]->api->name, "(starting CUDA)");
    CU_ASSERT(rows.items[1]->total_ns == 90 * MS && rows.items[1]->max_ns == 50 * MS);
    CU_ASSERT_EQUAL(run->apis.items[1]->total_ns, 190 * MS);
    CU_ASSERT_EQUAL(lines_of(report).count, 2);
}

static void a_slow_call_in_an_existing_context_did_not_start_cuda(void) {
    struct run *run = run_lasting(5000 * MS);
    once(run, "cudaMalloc", 1, 20 * US);
    once(run, "cudaDeviceSynchronize", 2, 900 * MS);
    CU_ASSERT_EQUAL(run_report(run)->ledger.cuda_start.count, 0);
}

static void a_line_sums_all_stacks_beneath_it(void) {
    struct run *run = run_lasting(5000 * MS);
    run_add(run, (struct calls){"cudaLaunchKernel", 10, .count = 1, .each_ns = 5 * MS});
    run_add(run, (struct calls){"cudaMalloc", 20, 1, .count = 1, .each_ns = 3 * MS});
    for (uint32_t via = 2; via < 4; via++)
        run_add(run, (struct calls){"nvrtcCompileProgram", 20, via, .count = 1, .each_ns = 2 * MS});
    struct report *report = run_report(run);
    const struct total *line = lines_of(report).items[0];
    CU_ASSERT_EQUAL(total_trace(report->symbolizer, line)->user->line, 20);
    CU_ASSERT(line->costs[COST_CALLS] == 3 && line->costs[COST_HOST_NS] == 7 * MS);
    ASSERT_TEXT(total_main_api(line)->name, "nvrtcCompileProgram");
    for (size_t i = 0; i < COUNT_OF(laid_out); i++)
        ASSERT_HAS(rendered(report, laid_out[i]), "/none/train.py:20 in step()");
}

static void a_line_counts_its_cheapest_calls_too(void) {
    struct run *run = run_lasting(5000 * MS);
    run_add(run, (struct calls){"cudaLaunchKernel", 10, .count = 1000, .each_ns = 4 * MS});
    for (uint32_t via = 1; via <= 2000; via++)
        run_add(run, (struct calls){"cudaEventRecord", 10, via, .count = 1, .each_ns = US});
    struct report *report = run_report(run);
    CU_ASSERT_EQUAL(lines_of(report).items[0]->costs[COST_CALLS], 3000);
    CU_ASSERT_EQUAL(lines_of(report).items[0]->costs[COST_HOST_NS], 4002 * MS);
    CU_ASSERT_EQUAL(report->coverage.hints.count, 0);
}

static void calls_that_are_at_no_line_for_want_of_room_are_told(void) {
    enum { STACKS = 2010, DEPTH = 250 };
    struct run *run = run_lasting(5000 * MS);
    for (uint32_t via = 1; via <= STACKS; via++) {
        struct site *site =
            run_add(run, (struct calls){"cudaEventRecord", 10, via, .count = 1, .each_ns = US});
        struct stack *stack = (struct stack *)site->stack;
        struct raw_frame outermost = stack->frames.items[1];
        while (stack->frames.count < DEPTH)
            LIST_ADD(stack->frames, outermost);
    }
    struct report *report = run_report(run);
    CU_ASSERT_EQUAL(lines_of(report).items[0]->costs[COST_CALLS], 2000);
    CU_ASSERT_EQUAL_FATAL(report->coverage.hints.count, 1);
    ASSERT_HAS(report->coverage.hints.items[0], "with 10 calls that took 10.0 µs");
}

static void a_long_command_keeps_the_name_of_its_script(void) {
    struct run *run = run_lasting(MS);
    struct process *process = run->processes.items[0];
    struct report *report = run_report(run);
    process->command = "/opt/envs/training/bin/python3 -u /srv/project/tools/train.py /data/";
    ASSERT_TEXT(phrase_subject(report), "python3 -u train.py /data/ (pid 1)");
    process->command = "/usr/bin/python3 train.py";
    ASSERT_TEXT(phrase_subject(report), "/usr/bin/python3 train.py (pid 1)");
}

CU_TestInfo overview_tests[] = {
    TEST(every_layout_says_where_a_step_goes),
    TEST(several_devices_without_steps_give_an_average_and_each_share),
    TEST(an_idle_gpu_is_never_called_fine),
    TEST(a_leading_note_is_shown_in_full_in_every_format),
    TEST(a_saving_says_how_sure_it_is),
    TEST(the_lack_of_gpu_time_is_explained),
    TEST(json_has_the_gpu_and_the_kernels_time),
    TEST(each_layer_has_its_own_names_for_errors),
    TEST(a_broken_capture_names_the_latest_call_before_it),
    TEST(probes_and_getters_do_not_hide_a_real_failure),
    TEST(starting_cuda_is_told_apart_once_for_each_device),
    TEST(a_slow_call_in_an_existing_context_did_not_start_cuda),
    TEST(a_long_command_keeps_the_name_of_its_script),
    TEST(a_line_sums_all_stacks_beneath_it),
    TEST(a_line_counts_its_cheapest_calls_too),
    TEST(calls_that_are_at_no_line_for_want_of_room_are_told),
    CU_TEST_INFO_NULL,
};
