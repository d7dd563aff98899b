#include "engine/memory_use.h"

#include <math.h>

#include "base/text.h"
#include "common/files.h"
#include "engine/wording.h"

/* These take large blocks from CUDA, and share them out without a word. */
static const char *pool_of(const struct trace *trace) {
    static const struct {
        const char *part, *name;
    } pools[] = {{"/cupy", "CuPy"},
                 {"xla_", "XLA"},
                 {"libtensorflow", "TensorFlow"},
                 {"librmm", "RMM"},
                 {"libc10_cuda", "PyTorch"},
                 {"libonnxruntime", "ONNX Runtime"}};
    const struct image *image = trace->site->image;
    /* What counts of an allocator that reports is a tensor, as where its cache is off. */
    for (size_t i = 0;
         image && !(image->binary->flags & MODULE_REPORTS_TENSORS) && i < COUNT_OF(pools); i++)
        if (trace->site->origin != ORIGIN_USER && strstr(trace->site->module, pools[i].part))
            return pools[i].name;
    return NULL;
}

/* The user's next line outwards, if the trace's own calls CUDA from a function that is named for
 * allocating. */
static const struct frame *caller_of_wrapper(const struct trace *trace) {
    const struct frame *end = trace->frames.items + trace->frames.count;
    if (trace->site != trace->user || !trace->site->function || trace->site->is_python ||
        !strcasestr(trace->site->function, "alloc"))
        return NULL;
    for (const struct frame *frame = trace->site + 1; frame < end; frame++)
        if (frame->origin == ORIGIN_USER && frame->line &&
            !(frame->function && strcasestr(frame->function, "alloc")))
            return frame;
    return NULL;
}

/* A program's own allocator stands for all its uses, so its caller is the line. */
static const struct trace *trace_of_holder(struct symbolizer *symbolizer,
                                           const struct holder *holder) {
    const struct trace *trace = trace_of(symbolizer, holder->stack);
    const struct frame *caller = caller_of_wrapper(trace);
    if (!caller)
        return trace;
    struct trace *outer = memcpy(NEW(struct trace), trace, sizeof *trace);
    outer->site = outer->user = caller;
    outer->own = outer->unrefined = outer;
    return outer;
}

struct held_line held_line_of(struct symbolizer *symbolizer, const struct holder *holder) {
    const struct trace *trace = holder->stack ? trace_of_holder(symbolizer, holder) : NULL;
    return (struct held_line){holder->space, trace,
                              .pool = trace && !holder->is_tensors ? pool_of(trace) : NULL};
}

struct grouping {
    struct symbolizer *symbolizer;
    struct index by_line;
    held_lines lines;
};

static struct held_line *add_holder(struct grouping *grouping, const struct holder *holder,
                                    size_t moment) {
    struct held_line own = held_line_of(grouping->symbolizer, holder);
    uint64_t key = hash_mix((uintptr_t)holder->space + (uintptr_t)own.pool,
                            own.trace ? trace_line_hash(own.trace) : 0);
    struct held_line *line = index_get(&grouping->by_line, key);
    if (!line) {
        line = index_put(&grouping->by_line, key, memcpy(NEW(struct held_line), &own, sizeof own));
        LIST_ADD(grouping->lines, line);
    }
    line->trace = trace_standing_for(line->trace, own.trace);
    line->held.bytes += holder->held[moment].bytes;
    line->held.blocks += holder->held[moment].blocks;
    LIST_ADD(line->holders, holder);
    return line;
}

static uint64_t line_number(const struct held_line *line) {
    return line->trace ? trace_location(line->trace)->line : 0;
}

static int largest_first(const void *left, const void *right) {
    const struct held_line *a = *(struct held_line *const *)left,
                           *b = *(struct held_line *const *)right;
    return a->grown_bytes != b->grown_bytes ? ORDER(b->grown_bytes, a->grown_bytes)
           : a->held.bytes != b->held.bytes ? ORDER(b->held.bytes, a->held.bytes)
                                            : ORDER(line_number(a), line_number(b));
}

held_lines held_lines_at(struct symbolizer *symbolizer, const struct space *space, size_t moment) {
    struct grouping grouping = {symbolizer, .lines = {0}};
    FOR_EACH (holder, space->holders)
        if (holder->held[moment].bytes)
            add_holder(&grouping, holder, moment);
    LIST_SORT(grouping.lines, largest_first);
    return grouping.lines;
}

static void add_growing(struct grouping *grouping, const struct space *space,
                        const struct steps *steps) {
    FOR_EACH (holder, space->holders) {
        struct trend trend = trend_of(grouping->symbolizer, holder, steps);
        if (!trend.kind)
            continue;
        struct held_line *line = add_holder(grouping, holder, MOMENT_PEAK);
        line->trend = trend.kind > line->trend ? trend.kind : line->trend;
        line->grown_bytes += trend.bytes;
        line->step_bytes += trend.step_bytes;
        line->block_bytes = fmax(line->block_bytes, trend.block_bytes);
    }
}

static int highest_peak_first(const void *left, const void *right) {
    const struct space *a = *(const struct space *const *)left,
                       *b = *(const struct space *const *)right;
    return space_peak_bytes(a) != space_peak_bytes(b)
               ? ORDER(space_peak_bytes(b), space_peak_bytes(a))
           : a->process->rank != b->process->rank ? ORDER(a->process->rank, b->process->rank)
                                                  : ORDER(a->device, b->device);
}

struct memory_use memory_use_of(const struct run *run, struct symbolizer *symbolizer,
                                const struct run_steps *steps) {
    struct memory_use use = {0};
    struct grouping growing = {symbolizer, .lines = {0}};
    FOR_EACH (process, run->processes) {
        FOR_EACH (space, process->spaces) {
            LIST_ADD(use.spaces, space);
            add_growing(&growing, space, run_steps_get(steps, process));
        }
    }
    if (!use.spaces.count)
        return use;
    LIST_SORT(use.spaces, highest_peak_first);
    LIST_SORT(growing.lines, largest_first);
    const struct space *lead = use.spaces.items[0];
    use.at_peak = held_lines_at(symbolizer, lead, MOMENT_PEAK);
    use.has_steps = run_steps_get(steps, lead->process);
    use.growing = growing.lines;
    FOR_EACH (line, use.growing)
        use.step_bytes += line->space == lead ? line->step_bytes : 0;
    FOR_EACH (line, use.at_peak)
        use.pool = use.pool ? use.pool : line->pool;
    return use;
}

bool held_line_leaks(const struct held_line *line) {
    enum { LEAST_BYTES = 64 << 10 };
    return line->trend == TREND_PILES_UP && line->grown_bytes >= LEAST_BYTES &&
           (line->step_bytes ? line->step_bytes : line->block_bytes) >= LEAK_STEP_BYTES;
}

const char *held_lines_text(held_lines lines, uint64_t (*bytes)(const struct held_line *)) {
    enum { MOST_NAMED = 5 };
    const char *text = NULL;
    for (size_t i = 0; i < lines.count && i < MOST_NAMED; i++) {
        const struct held_line *line = lines.items[i];
        const char *place = line->trace ? wording_line(trace_location(line->trace)) : UNSEEN_LINES;
        text = text_join(text, i + 1 == lines.count ? " and " : ", ",
                         arena_format("%s (%s)", place, text_bytes(bytes(line))));
    }
    return lines.count > MOST_NAMED
               ? arena_format("%s and %s", text, text_amount(lines.count - MOST_NAMED, "more line"))
               : text;
}
