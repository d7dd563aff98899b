/* Analysis as a function, and the rule engine with a rule that is not about call sites. */
#include <dirent.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/fail.h"
#include "common/nanoseconds.h"
#include "gate/gate.h"
#include "render/formats.h"
#include "runs.h"
#include "suite.h"

/* The caller frees it. */
static char *rendered(const struct report *report, const char *format) {
    char *text;
    size_t size;
    struct output out = {.file = open_memstream(&text, &size), .shows_all = true};
    renderer_named(format)(&out, report);
    fclose(out.file);
    return text;
}

static struct suppressions *suppressing(const char *lines) {
    struct suppressions *suppressions = NEW(struct suppressions);
    suppressions->path = "suppressions";
    CU_ASSERT_PTR_NULL(suppressions_parse(suppressions, arena_string(lines), rules));
    return suppressions;
}

static size_t open_file_count(void) {
    size_t count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

/* A stack in this very program, so that its file is opened and its code and lines are read. */
static const struct stack *native_stack(struct run *run) {
    extern const char __executable_start[];
    struct stat status;
    struct binary *self = NEW(struct binary);
    self->path = "/proc/self/exe";
    stat(self->path, &status);
    self->identity.bytes = (uint64_t)status.st_size;
    self->identity.modified_ns = timespec_ns(status.st_mtim);
    LIST_ADD(run->binaries, self);
    struct stack *stack = NEW(struct stack);
    LIST_ADD(stack->frames, (struct raw_frame){.binary = self,
                                               .address = (uintptr_t)open_file_count -
                                                          (uintptr_t)__executable_start + 1});
    return stack;
}

static void analysing_again_gives_the_same_and_keeps_nothing(void) {
    struct run *run = run_lasting(1000 * MS);
    run_add(run, (struct calls){"cudaGetDeviceProperties", .count = 100, MS})->stack =
        native_stack(run);
    run_add(run, (struct calls){"cudaMemGetInfo", 7, .count = 100, MS});
    run_add(run, (struct calls){"cudaDeviceSynchronize", 9, .count = 100, 5 * US});
    run_complete(run);
    struct analysis_options options = {.suppressions = suppressing("sync-in-loop:step\n*:unused")};

    char *first = NULL;
    size_t files = open_file_count(), bytes = 0;
    for (int round = 0; round < 40; round++) {
        struct arena_mark mark = arena_mark();
        char *text = rendered(analyse(run, options), "json");
        CU_ASSERT_EQUAL(open_file_count(), files);
        arena_release(mark);
        first = first ? first : strdup(text);
        ASSERT_TEXT(text, first);
        free(text);
        if (round == 9) /* The libraries have filled their own caches by now. */
            bytes = mallinfo2().uordblks + mallinfo2().hblkhd;
    }
    CU_ASSERT(mallinfo2().uordblks + mallinfo2().hblkhd < bytes + 4096);
    CU_ASSERT(strstr(first, "\"open_file_count\"") && strstr(first, "\"1 finding suppressed\""));
    free(first);
}

static void released_memory_is_zero_when_it_is_used_again(void) {
    const char *kept = arena_string("kept");
    struct arena_mark mark = arena_mark();
    arena_string("released");
    arena_release(mark);
    ASSERT_TEXT(arena_allocate(16), "");
    ASSERT_TEXT(kept, "kept");
}

static const struct rule long_process;

static finding_list find_long_processes(const struct analysed_run *run) {
    finding_list findings = {0};
    FOR_EACH (process, run->run->processes) {
        struct finding *finding = NEW(struct finding);
        *finding = (struct finding){.rule = &long_process,
                                    .severity = SEVERITY_WARNING,
                                    .headline = "the process is long",
                                    .advice = "end it sooner.",
                                    .process = process,
                                    .calls = 1,
                                    .trace = site_trace(run, process->sites.items[0])};
        LIST_ADD(findings, finding);
    }
    return findings;
}

static const struct rule long_process = {.name = "long-process", .find = find_long_processes};

static struct report *report_without_sites(const char *suppressions) {
    static const struct rule *const own[] = {&long_process, NULL};
    struct run *run = run_lasting(1000 * MS);
    run_add(run, (struct calls){"cudaSetDevice", 3, .count = 1, US});
    run_complete(run);
    return analyse(
        run, (struct analysis_options){.suppressions = suppressing(suppressions), .rules = own});
}

static void a_finding_without_sites_is_shown_and_can_be_suppressed(void) {
    const struct report *report = report_without_sites("");
    const char *const formats[] = {"text", "markdown", "sarif", "junit", "github", "json", "html"};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        char *text = rendered(report, formats[i]);
        CU_ASSERT(strstr(text, "the process is long") && strstr(text, "train.py"));
        free(text);
    }
    ASSERT_TEXT(report_summary(report_without_sites("*:step")), "");
}

static int status_against(const struct baseline *baseline) {
    struct report *report = report_without_sites("");
    gate_apply(&(struct gate){.fail_on = SEVERITY_WARNING, .baseline = baseline}, report);
    return report->verdict->status;
}

static void a_finding_without_sites_is_gated(void) {
    CU_ASSERT_EQUAL(status_against(baseline_of(report_without_sites(""))), EXIT_PASSED);
    struct baseline *empty = baseline_of(report_without_sites("*:step"));
    CU_ASSERT_EQUAL(status_against(empty), EXIT_GATE_FAILED);
}

CU_TestInfo analysis_tests[] = {
    TEST(analysing_again_gives_the_same_and_keeps_nothing),
    TEST(released_memory_is_zero_when_it_is_used_again),
    TEST(a_finding_without_sites_is_shown_and_can_be_suppressed),
    TEST(a_finding_without_sites_is_gated),
    CU_TEST_INFO_NULL,
};
