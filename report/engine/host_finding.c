#include "engine/host_finding.h"

#include "base/amounts.h"
#include "base/paths.h"
#include "common/files.h"
#include "costs/keys.h"
#include "engine/gain.h"
#include "engine/wording.h"
#include "symbols/names.h"

uint64_t by_function(struct symbolizer *symbolizer, const struct charge *charge) {
    const struct frame *frame = trace_location(charge_trace(symbolizer, charge));
    return hash_text(hash_text(0, frame->file ? frame->file : frame->module),
                     frame->function ? frame->function : "");
}

struct finding *host_finding_at(const struct rule *rule, const struct analysed_run *run,
                                charge_list charges, enum cost_kind cost) {
    total_list lines = totals_of(run->symbolizer, charges, KEYS(by_line), cost);
    struct finding *finding = NEW(struct finding);
    finding->rule = rule;
    finding->primary = lines.items[0]->lead->site;
    finding->process = finding->primary->process;
    finding->trace = total_trace(run->symbolizer, lines.items[0]);
    finding->line_count = lines.count;
    finding->repetition = loops_find(finding->trace, finding->process);
    const struct frame *loop = finding->repetition.loop;
    if (loop && frame_hash(loop) == frame_hash(finding_location(finding)))
        finding->repetition.loop = NULL;
    struct index processes = {0};
    FOR_EACH (line, lines) {
        finding->total_ns += line->costs[cost];
        FOR_EACH (charge, line->charges) {
            const struct timeline *timeline =
                timelines_get_any(run->timelines, charge->site->process);
            raise_to(&finding->calls, host_time_pauses(&timeline->host, charge->site));
            LIST_ADD(finding->sites, charge->site);
            if (index_add(&processes, hash_mix(0, (uintptr_t)charge->site->process)))
                LIST_ADD(finding->processes, charge->site->process);
        }
    }
    return finding;
}

struct finding *host_finding_of(const struct rule *rule, const struct analysed_run *run,
                                charge_list charges) {
    enum { LEAST_PAUSES = 2 };
    total_list all = totals_of(run->symbolizer, charges, (cost_key *const[]){NULL}, COST_IDLE_NS);
    if (!all.count || idle_share(run, all.items[0]) < NOTABLE_SHARE)
        return NULL;
    struct finding *finding = host_finding_at(rule, run, charges, COST_IDLE_NS);
    if (finding->calls < LEAST_PAUSES)
        return NULL;
    finding_price(finding, NATURE_INTENDED,
                  gain_of(run, finding_fix(finding, EDIT_NO_SAMPLED_TIME, true)));
    return finding->gain.share >= NOTABLE_SHARE ? finding : NULL;
}

static uint64_t function_key(const struct frame *frame) {
    return hash_text(hash_text(0, frame->module), frame->function);
}

/* Under Python, its frames say more than the native ones beneath them. */
static bool is_telling(const struct trace *trace, const struct frame *frame) {
    return frame->function && (trace->python ? frame->is_python : *frame->function != '_');
}

static const char *module_name(const struct frame *frame) {
    return !frame->is_python                        ? path_basename(frame->module)
           : strcmp(frame->module, "__init__") == 0 ? path_basename(path_parent(frame->file))
                                                    : frame->module;
}

const char *host_finding_evidence(const struct analysed_run *run, charge_list charges) {
    struct index times = {0}, counted = {0};
    uint64_t all_ns = 0;
    FOR_EACH (charge, charges) {
        const struct trace *trace = charge_trace(run->symbolizer, charge);
        all_ns += charge->costs[COST_IDLE_NS];
        for (const struct frame *frame = trace->frames.items; trace->user && frame < trace->user;
             frame++)
            if (is_telling(trace, frame) &&
                index_add(&counted, hash_mix(function_key(frame), charge_index)))
                *index_number(&times, function_key(frame)) += charge->costs[COST_IDLE_NS];
    }
    total_list stacks = totals_of(run->symbolizer, charges, KEYS(by_stack), COST_IDLE_NS);
    FOR_EACH (stack, stacks) {
        const struct trace *trace = charge_trace(run->symbolizer, stack->lead);
        for (const struct frame *frame = trace->frames.items; trace->user && frame < trace->user;
             frame++)
            if (is_telling(trace, frame) && 2 * *index_number(&times, function_key(frame)) > all_ns)
                return text_printable(arena_format("most of that time is in %s() of %s",
                                                   text_shorten(name_abridged(frame->function), 60),
                                                   module_name(frame)));
    }
    return NULL;
}
