#include "analysis/coverage.h"

#include <limits.h>
#include <stdlib.h>

#include "base/text.h"
#include "code/runtime_code.h"
#include "common/files.h"
#include "frames/origin.h"
#include "frames/source.h"
#include "rules/attributes.h"
#include "symbols/unreadable.h"

struct flag_text {
    uint32_t flag;
    const char *text;
};

static const struct flag_text ways[] = {
    {MODULE_IMPORTS, "import slots"},
    {MODULE_PATCHED, "entry patching"},
    {MODULE_LOOKS_UP, "handed-out pointers"},
};

#define DRIVER_ONLY ", so only the driver calls beneath it are seen"

static const struct flag_text blind_reasons[] = {
    {MODULE_STRIPPED_RUNTIME, "its static CUDA runtime is stripped" DRIVER_ONLY},
    {MODULE_UNWRITABLE, "its static CUDA runtime could not be made writable" DRIVER_ONLY},
    {MODULE_UNREADABLE, "the file with its static CUDA runtime could not be read" DRIVER_ONLY},
    {MODULE_FOUND_LATE,
     "its static CUDA runtime was loaded unnoticed (no _init, -pg, or before cudaspy)" DRIVER_ONLY},
    {MODULE_ODD_PROLOGUE, "some functions of its static CUDA runtime begin with instructions that "
                          "cannot be moved safely, and are not patched"},
    {MODULE_UNSEEN_IMPORTS,
     "some of its calls of a shared CUDA library could not be diverted" DRIVER_ONLY},
    {MODULE_UNKNOWN_PYTHON, "this version or build of Python is unknown, so stacks show native "
                            "frames only, and steps need a region"},
};

/* The version in a name such as libcuda.so.580.1, to which the loaded name is a link. */
static const char *version_in_name(const struct image *image) {
    const struct binary *binary = image->binary;
    char target[PATH_MAX];
    bool is_same_file = image->state == IMAGE_USABLE && realpath(binary->path, target);
    const char *suffix = strstr(path_basename(is_same_file ? target : binary->path), ".so.");
    return suffix ? arena_string(suffix + strlen(".so.")) : NULL;
}

static void add_runtime(struct coverage *coverage, struct image *image) {
    const struct binary *binary = image->binary;
    bool is_static = !(binary->flags & MODULE_RUNTIME);
    unsigned number = runtime_code_version(image);
    const char *version = number      ? arena_format("%u.%u", number / 1000, number % 1000 / 10)
                          : is_static ? NULL
                                      : version_in_name(image);
    LIST_ADD(coverage->runtimes, (struct runtime){binary->path, version, is_static});
}

static void add_binary(struct coverage *coverage, struct images *images,
                       const struct binary *binary) {
    struct seen_module seen = {.path = binary->path};
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        if (binary->flags & ways[i].flag)
            LIST_ADD(seen.ways, ways[i].text);
    if (seen.ways.count)
        LIST_ADD(coverage->modules, seen);
    for (size_t i = 0; i < COUNT_OF(blind_reasons); i++)
        if (binary->flags & blind_reasons[i].flag)
            LIST_ADD(coverage->blind_spots,
                     (struct blind_spot){binary->path, blind_reasons[i].text,
                                         origin_is_nvidia_library(binary) &&
                                             blind_reasons[i].flag &
                                                 (MODULE_STRIPPED_RUNTIME | MODULE_FOUND_LATE)});
    if (binary->flags & (MODULE_RUNTIME | MODULE_PATCHED))
        add_runtime(coverage, image_of(images, binary));
    if (binary->flags & MODULE_DRIVER) {
        const char *version = version_in_name(image_of(images, binary));
        coverage->driver_version = version && strchr(version, '.') ? version : "unknown";
    }
}

static void add_losses(struct coverage *coverage, const struct run *run) {
    if (run->flags & PROFILE_OUT_OF_HOOKS)
        LIST_ADD(coverage->blind_spots,
                 (struct blind_spot){
                     "libcudaspy.so",
                     "it ran out of hooks, so the calls of later libraries are unseen", false});
    if (run->dropped_calls)
        LIST_ADD(coverage->warnings,
                 arena_format("%s had no time or stack recorded, only a count: %s",
                              text_amount(run->dropped_calls, "call"),
                              run->flags & PROFILE_FULL
                                  ? "the profile could not grow"
                                  : "a signal handler interrupted the shim, or memory was short"));
    if (run->lost_profiles)
        LIST_ADD(coverage->warnings, arena_format("%s could not be written, or did not last",
                                                  text_amount(run->lost_profiles, "profile")));
    FOR_EACH (cause, run->unreadable)
        LIST_ADD(coverage->warnings, arena_format("left out %s", cause));
    if (run->flags & PROFILE_LOST_REGION_NAMES)
        LIST_ADD(coverage->hints,
                 "some regions are missing, since not all of their names could be kept. "
                 "Give all entries of a region the same name, with no number in it");
    if (run->flags & PROFILE_LOST_REGION_ENTRIES)
        LIST_ADD(coverage->hints,
                 "some entries of regions are missing: too many were open at once, or "
                 "another NVTX tool could not be chained");
    FOR_EACH (notice, run->notices)
        LIST_ADD(coverage->hints, notice);
    if (run->skipped_records)
        LIST_ADD(coverage->warnings,
                 arena_format("a newer cudaspy wrote %s that this one cannot read; upgrade to see "
                              "everything",
                              text_amount(run->skipped_records, "record")));
    if (run->superseded_profiles)
        LIST_ADD(coverage->hints, arena_format("left out: %s from earlier runs in the same folder",
                                               text_amount(run->superseded_profiles, "profile")));
    uint64_t unfinished = 0, cut_stacks = 0;
    const struct process *example = NULL;
    FOR_EACH (process, run->processes) {
        if (!(process->flags & PROFILE_FINISHED) && !process->is_running)
            example = process, unfinished++;
        FOR_EACH (site, process->sites)
            cut_stacks += site->stack->end >= STACK_TOO_DEEP ? site->calls : 0;
    }
    if (example)
        LIST_ADD(coverage->hints,
                 arena_format("%s%s did not finish (killed, replaced by exec, or still running); "
                              "all calls so far are included",
                              process_label(example),
                              unfinished > 1
                                  ? arena_format(" and %s more", text_count(unfinished - 1))
                                  : ""));
    if (cut_stacks)
        LIST_ADD(coverage->hints,
                 arena_format(
                     "the stacks of %s end early, at code without unwind tables or after %d frames",
                     text_amount(cut_stacks, "call"), PROFILE_MAX_FRAMES));
}

static void add_recent_notices(struct coverage *coverage, struct recent_past recent) {
    const char *asked = text_duration(recent.asked_ns), *covered = text_duration(recent.covered_ns);
    if (recent.is_ring_short)
        LIST_ADD(coverage->warnings,
                 arena_format("the last %s were asked for, but the profile keeps only the calls of "
                              "the last %s",
                              asked, covered));
    else if (recent.covered_ns < recent.asked_ns)
        LIST_ADD(coverage->warnings,
                 arena_format("the last %s were asked for, but the whole run is only %s long",
                              asked, covered));
    if (recent.lacks_entries)
        LIST_ADD(coverage->warnings,
                 arena_format("a region keeps the times of only %d entries, so its figures leave "
                              "out any earlier ones",
                              RECENT_ENTRIES));
    if (recent.is_cut)
        LIST_ADD(coverage->hints,
                 arena_format("this is only the last %s. Quick calls that give the GPU no work, "
                              "such as cudaGetDevice, are left out",
                              covered));
}

static void add_symbol_notices(struct coverage *coverage, const struct images *images,
                               const struct run *run) {
    enum { MOST_WARNINGS = 3 }; /* A profile from another machine would fill the screen. */
    string_list warnings = {0};
    const char *names = NULL;
    FOR_EACH (binary, run->binaries) {
        const struct image *image = image_if_opened(images, binary);
        if (!image || image->state == IMAGE_USABLE || !binary->has_frames)
            continue;
        names = text_join(names, ", ", path_basename(binary->path));
        LIST_ADD(warnings,
                 arena_format("%s %s since the run, so its functions and lines are not shown",
                              binary->path,
                              image->state == IMAGE_CHANGED ? "has changed" : "has gone missing"));
    }
    if (warnings.count > MOST_WARNINGS)
        LIST_ADD(coverage->warnings,
                 arena_format("%zu files have changed or gone missing since the run, so their "
                              "functions and lines are not shown: %s",
                              warnings.count, names));
    else
        FOR_EACH (warning, warnings)
            LIST_ADD(coverage->warnings, warning);
}

static const char *debug_information_hint(const struct frame *frame, bool is_shown) {
    if (!frame->image || frame->image->state != IMAGE_USABLE || frame->origin != ORIGIN_USER)
        return NULL;
    const char *name = path_basename(frame->module);
    const char *problem = unreadable_debug_information(frame->image, frame->address);
    if (problem)
        return arena_format("the debug information of %s cannot be read: %s", name, problem);
    return is_shown && !frame->line
               ? arena_format(
                     "%s has no debug information; build it with -g to get files and lines", name)
               : NULL;
}

static const char *newer_source_hint(const struct frame *frame, const struct process *process) {
    if (frame->origin != ORIGIN_USER || !source_is_newer(frame, process))
        return NULL;
    return arena_format("%s has changed since %s, so it is not quoted or searched for loops",
                        source_short_path(frame->file),
                        frame->is_python ? "the program started" : "its binary was built");
}

static const char *device_lines_hint(const struct frame *frame) {
    return frame->origin == ORIGIN_USER && !frame->line
               ? arena_format(
                     "%s names no lines for its kernels; build it with nvcc -lineinfo, and "
                     "with PTX, to get them",
                     path_basename(frame->module))
               : NULL;
}

/* One hint for each module and each source file says why a finding shows less than usual. */
static void add_frame_hints(struct coverage *coverage, finding_list findings) {
    struct index hinted = {0};
    FOR_EACH (finding, findings) {
        const struct trace *trace = finding->trace;
        for (const struct frame *frame = trace->frames.items;
             frame < trace->frames.items + trace->frames.count; frame++) {
            const char *hint = !finding->kernel
                                   ? debug_information_hint(frame, frame == trace->user)
                               : frame == trace->site ? device_lines_hint(frame)
                                                      : NULL;
            if (hint && index_add(&hinted, hash_text(0, frame->module)))
                LIST_ADD(coverage->hints, hint);
            hint = newer_source_hint(frame, finding->process);
            if (hint && index_add(&hinted, hash_text(0, frame->file)))
                LIST_ADD(coverage->hints, hint);
        }
    }
}

static void add_cache_notice(struct coverage *coverage, const struct run *run) {
    const char *served = NULL;
    FOR_EACH (use, run->cache)
        served = text_join(
            served, ", ",
            arena_format("%s for %s", text_amount(use.served, "answer"),
                         attribute_name(&api_table[API_cudaDeviceGetAttribute], use.attribute)));
    LIST_ADD(coverage->hints,
             served
                 ? arena_format("the cache was on, and the times are with it. It served %s. Clock "
                                "rates, the compute mode and the kernel time-out go stale if "
                                "they are changed during the run",
                                served)
                 : "the cache was on, but had nothing to serve");
}

static uint64_t overhead_ns(const struct process *process) {
    uint64_t calls = 0;
    FOR_EACH (site, process->sites)
        calls += site->calls;
    double per_call_ns =
        process->sampled_calls ? (double)process->sampled_ns / (double)process->sampled_calls : 0;
    double total_ns = (double)process->slow_path_ns + per_call_ns * (double)calls;
    return total_ns < (double)INT64_MAX ? (uint64_t)total_ns : 0;
}

struct coverage coverage_of(struct images *images, const struct run *run, finding_list findings) {
    struct coverage coverage = {0};
    FOR_EACH (binary, run->binaries)
        add_binary(&coverage, images, binary);
    add_losses(&coverage, run);
    add_recent_notices(&coverage, run->recent);
    add_symbol_notices(&coverage, images, run);
    add_frame_hints(&coverage, findings);
    if (run->flags & PROFILE_CACHE_ON)
        add_cache_notice(&coverage, run);
    FOR_EACH (process, run->processes)
        coverage.overhead_ns += overhead_ns(process);
    return coverage;
}

void coverage_add_inspection(struct coverage *coverage, const struct inspection *inspection) {
    FOR_EACH (spot, inspection->blind_spots)
        LIST_ADD(coverage->blind_spots, (struct blind_spot){spot.module, spot.reason, false});
    FOR_EACH (hint, inspection->hints)
        LIST_ADD(coverage->hints, hint);
}
