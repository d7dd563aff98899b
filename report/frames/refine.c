#include "frames/refine.h"

#include <string.h>

#include "base/amounts.h"
#include "base/text.h"
#include "common/files.h"
#include "frames/backward.h"
#include "frames/loops.h"
#include "frames/pytorch.h"
#include "profile/site_groups.h"
#include "symbols/names.h"

/* The symbolizer's own trace, for changing. */
static struct trace *refinable(struct symbolizer *symbolizer, const struct site *site) {
    struct trace *trace = (struct trace *)trace_of(symbolizer, site->stack);
    if (trace->unrefined == trace) {
        struct trace *before = memcpy(NEW(struct trace), trace, sizeof *trace);
        trace->unrefined = before->unrefined = before;
        if (trace->own == trace)
            trace->own = before->own = before;
    }
    return trace;
}

static uint64_t user_hash(const struct site *site, const void *symbolizer) {
    return frame_hash(trace_of((struct symbolizer *)symbolizer, site->stack)->user);
}

/* The user's next frame outwards, or NULL. A compiler may split a function, so that it comes twice.
 */
static const struct frame *caller_of(const struct trace *trace) {
    for (const struct frame *frame = trace->user + 1;
         frame < trace->frames.items + trace->frames.count; frame++)
        if (frame->origin == ORIGIN_USER && !frames_share_function(frame, trace->user))
            return frame->line || !trace->user->line ? frame : NULL;
    return NULL;
}

static uint64_t caller_hash(const struct site *site, const void *symbolizer) {
    const struct frame *caller = caller_of(trace_of((struct symbolizer *)symbolizer, site->stack));
    return caller ? frame_hash(caller) : 0;
}

static uint64_t all_callers_hash(const struct site *site, const void *symbolizer) {
    const struct trace *trace = trace_of((struct symbolizer *)symbolizer, site->stack);
    uint64_t hash = 0;
    for (const struct frame *frame = trace->user + 1;
         frame < trace->frames.items + trace->frames.count; frame++)
        hash = frame->origin == ORIGIN_USER ? hash_mix(hash, frame_hash(frame)) : hash;
    return hash;
}

/* "launch_kernel" and "doLaunch", but not "relaunch". */
static bool is_named_for_launching(const struct frame *frame) {
    const char *name = frame->function ? name_unqualified(frame->function) : "";
    return starts_with(name, "launch") || strstr(name, "_launch") || strstr(name, "Launch");
}

static uint64_t function_hash(const struct frame *frame) {
    return hash_text(hash_text(0, frame->file ? frame->file : frame->module),
                     frame->function ? frame->function : "");
}

static bool begins_before_end_of(site_list one, site_list other) {
    uint64_t end_ns = 0;
    FOR_EACH (site, other)
        raise_to(&end_ns, site->last_ns);
    FOR_EACH (site, one)
        if (site->first_ns < end_ns)
            return true;
    return false;
}

/* A warm-up does not take turns with the loop that follows it. */
static bool take_turns(site_groups callers) {
    const site_list *busiest = NULL;
    FOR_EACH (own, callers)
        busiest = !busiest || sites_calls(*own) > sites_calls(*busiest) ? own : busiest;
    FOR_EACH (own, callers)
        if (own != busiest && begins_before_end_of(*own, *busiest) &&
            begins_before_end_of(*busiest, *own))
            return true;
    return false;
}

/* A line is a wrapper's if its callers choose the kernel. So is the only line of its function that
 * launches, if several callers take turns at it, or its name says so. Rare callers do not count. */
static bool is_wrapper(struct symbolizer *symbolizer, site_list sites, bool is_only_line) {
    enum { RARE_DIVISOR = 16 };
    site_groups callers = sites_group(sites, caller_hash, symbolizer);
    bool has_one_caller = callers.count == 1; /* which may be a wrapper in its turn */
    if (has_one_caller)
        callers = sites_group(sites, all_callers_hash, symbolizer);
    uint64_t least_calls = sites_calls(sites) / callers.count / RARE_DIVISOR, most_callers = 0;
    site_groups regular = {0};
    struct index seen = {0}, callers_by_kernel = {0};
    FOR_EACH (own, callers) {
        if (sites_calls(*own) <= least_calls + 2)
            continue;
        LIST_ADD(regular, own);
        FOR_EACH (site, *own) {
            uint64_t kernel = hash_mix(0, (uintptr_t)site->kernel),
                     *number = index_number(&callers_by_kernel, kernel);
            *number += index_add(&seen, hash_mix(kernel, own_index));
            most_callers = *number > most_callers ? *number : most_callers;
        }
    }
    bool says_so = is_named_for_launching(trace_of(symbolizer, sites.items[0]->stack)->user);
    return most_callers < regular.count ||
           (is_only_line && (says_so || (!has_one_caller && take_turns(regular))));
}

/* Returns the launches that have moved outwards. `lines` counts the lines of each function that
 * give work. */
static site_list see_through(struct symbolizer *symbolizer, site_list launches,
                             struct index *lines) {
    site_groups by_line = sites_group(launches, user_hash, symbolizer);
    site_list moved = {0};
    FOR_EACH (sites, by_line) {
        const struct frame *line = trace_of(symbolizer, sites->items[0]->stack)->user;
        if (is_wrapper(symbolizer, *sites, *index_number(lines, function_hash(line)) == 1))
            FOR_EACH (site, *sites)
                if (caller_of(trace_of(symbolizer, site->stack)))
                    LIST_ADD(moved, site);
    }
    struct index done = {0};
    FOR_EACH (site, moved) {
        struct trace *trace = refinable(symbolizer, site);
        if (index_add(&done, hash_mix(0, (uintptr_t)trace)))
            trace->user = caller_of(trace);
    }
    return moved;
}

static void count_lines(struct index *lines, struct index *seen, struct symbolizer *symbolizer,
                        site_list sites) {
    FOR_EACH (site, sites) {
        const struct frame *line = trace_of(symbolizer, site->stack)->user;
        uint64_t function = function_hash(line);
        if (api_queues_work(site->api))
            *index_number(lines, function) += index_add(seen, hash_mix(function, frame_hash(line)));
    }
}

static void see_through_wrappers(struct symbolizer *symbolizer, site_list sites) {
    enum { MOST_WRAPPERS = 4 };
    site_list launches = {0};
    FOR_EACH (site, sites) {
        const struct trace *trace = trace_of(symbolizer, site->stack);
        if (site->api->class == CLASS_LAUNCH && !site_is_in_backward_pass(site) &&
            !trace_is_pytorchs(trace))
            LIST_ADD(launches, site);
    }
    struct index lines = {0}, seen = {0};
    for (int depth = 0; depth < MOST_WRAPPERS && launches.count; depth++) {
        count_lines(&lines, &seen, symbolizer, sites);
        launches = see_through(symbolizer, launches, &lines);
    }
}

static bool has_several_phases(struct symbolizer *symbolizer, site_list sites) {
    const char *first = NULL;
    FOR_EACH (site, sites) {
        const struct trace *trace = trace_of(symbolizer, site->stack);
        const char *phase = site->calls > 1 && !site->host && trace_library_frame(trace)
                                ? trace_phase(trace)
                                : NULL;
        if (phase && first && phase != first)
            return true;
        first = first ? first : phase;
    }
    return false;
}

static void name_part(struct trace *trace) {
    const struct frame *library = trace_library_frame(trace);
    trace->phase = trace_phase(trace);
    trace->part = trace->phase || !library
                      ? trace->phase
                      : arena_format("%s:%u", path_basename(library->file), library->line);
    trace->frames.items[trace_location(trace) - trace->frames.items].part = trace->part;
}

static void join_driver(struct symbolizer *symbolizer, const struct site *site) {
    struct trace *trace = refinable(symbolizer, site);
    const struct trace *before = trace->unrefined;
    *trace = *backward_join(before, trace_of(symbolizer, site->stack->driver));
    trace->backward_call = NULL;
    trace->site = site->host && trace->user ? trace->user : trace->site;
}

void traces_refine(struct symbolizer *symbolizer, site_list sites) {
    site_list users = {0};
    FOR_EACH (site, sites)
        if (site->stack->driver)
            join_driver(symbolizer, site);
    FOR_EACH (site, sites)
        if (trace_of(symbolizer, site->stack)->user)
            LIST_ADD(users, site);
    see_through_wrappers(symbolizer, users);
    site_groups lines = sites_group(users, user_hash, symbolizer);
    FOR_EACH (own, lines)
        if (has_several_phases(symbolizer, *own))
            FOR_EACH (site, *own)
                name_part(refinable(symbolizer, site));
}
