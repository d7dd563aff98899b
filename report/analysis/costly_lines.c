#include "analysis/costly_lines.h"

#include "base/text.h"

/* Each frame that is given its line takes memory, and a run may have millions. */
enum { MAX_FRAMES = 500 * 1000, MAX_LINES = 50 };

/* The calls of one API from one stack, in all processes. */
struct stack_total {
    const struct site *site;
    uint64_t calls, total_ns;
    size_t order;
};

typedef LIST(struct stack_total *) stack_total_list;

static uint64_t key_of(const struct site *site) {
    return hash_mix(hash_mix(0, (uintptr_t)site->stack), (uintptr_t)site->api);
}

static int costliest_stack_first(const void *left, const void *right) {
    const struct stack_total *a = *(struct stack_total *const *)left;
    const struct stack_total *b = *(struct stack_total *const *)right;
    return a->total_ns != b->total_ns ? ORDER(b->total_ns, a->total_ns) : ORDER(a->order, b->order);
}

static stack_total_list stack_totals_of(const struct run *run, starting_call_list starts) {
    stack_total_list totals = {0};
    struct index by_key = {0};
    FOR_EACH (process, run->processes)
        FOR_EACH (site, process->sites) {
            struct stack_total *total = index_get(&by_key, key_of(site));
            if (!total) {
                total = index_put(&by_key, key_of(site), NEW(struct stack_total));
                *total = (struct stack_total){.site = site, .order = totals.count};
                LIST_ADD(totals, total);
            }
            total->calls += site->calls;
            total->total_ns += site->total_ns;
        }
    FOR_EACH (start, starts) {
        struct stack_total *total = index_get(&by_key, key_of(start.site));
        total->calls--;
        total->total_ns -= start.ns < total->total_ns ? start.ns : total->total_ns;
    }
    LIST_SORT(totals, costliest_stack_first);
    return totals;
}

struct line_totals {
    costly_line_list lines;
    struct index by_place, api_ns; /* The second is by place and API. */
};

static uint64_t *api_ns_at(struct line_totals *totals, uint64_t place, const struct api *api) {
    return index_number(&totals->api_ns, hash_mix(place, (uintptr_t)api));
}

static void add_stack(struct line_totals *totals, const struct trace *trace,
                      const struct stack_total *stack) {
    const struct api *api = stack->site->api;
    uint64_t place = trace_place_hash(trace);
    struct costly_line *line = index_get(&totals->by_place, place);
    if (!line) {
        line = index_put(&totals->by_place, place, NEW(struct costly_line));
        *line = (struct costly_line){.trace = trace, .api = api};
        LIST_ADD(totals->lines, line);
    }
    line->calls += stack->calls;
    line->total_ns += stack->total_ns;
    uint64_t *api_ns = api_ns_at(totals, place, api);
    *api_ns += stack->total_ns;
    if (*api_ns > *api_ns_at(totals, place, line->api))
        line->api = api;
}

static int costliest_line_first(const void *left, const void *right) {
    const struct costly_line *a = *(struct costly_line *const *)left;
    const struct costly_line *b = *(struct costly_line *const *)right;
    return a->total_ns != b->total_ns ? ORDER(b->total_ns, a->total_ns)
                                      : ORDER(a->trace->hash, b->trace->hash);
}

struct costly_lines costly_lines_of(struct symbolizer *symbolizer, const struct run *run,
                                    starting_call_list starts) {
    stack_total_list stacks = stack_totals_of(run, starts);
    struct line_totals totals = {0};
    struct index seen = {0};
    uint64_t frames = 0, omitted_calls = 0, omitted_ns = 0;
    FOR_EACH (total, stacks) {
        const struct stack *stack = total->site->stack;
        if (index_add(&seen, hash_mix(0, (uintptr_t)stack)))
            frames += stack->frames.count + (stack->caller ? stack->caller->frames.count : 0);
        if (frames > MAX_FRAMES) {
            omitted_calls += total->calls;
            omitted_ns += total->total_ns;
        } else if (total->calls) {
            add_stack(&totals, trace_of(symbolizer, stack), total);
        }
    }
    LIST_SORT(totals.lines, costliest_line_first);
    totals.lines.count = totals.lines.count < MAX_LINES ? totals.lines.count : MAX_LINES;
    return (struct costly_lines){
        totals.lines,
        omitted_calls
            ? arena_format("the run has so many stacks that the table of lines leaves out "
                           "the cheapest, with %s that took %s",
                           text_amount(omitted_calls, "call"), text_duration(omitted_ns))
            : NULL};
}
