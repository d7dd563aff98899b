#include "common/files.h"
#include "engine/assertion.h"
#include "engine/in_flight.h"
#include "engine/price.h"
#include "engine/wording.h"
#include "rules/rules.h"
#include "symbols/names.h"

enum { STATUS_ASSERT = 710 };

/* NULL for a status that leaves the context usable. */
static const char *fault_of(const struct site *site) {
    static const struct {
        uint32_t status;
        const char *text;
    } faults[] = {{700, "made an illegal memory access"},
                  {702, "ran for too long"},
                  {STATUS_ASSERT, "failed an assertion"},
                  {714, "overran its stack"},
                  {715, "met an illegal instruction"},
                  {716, "used a misaligned address"},
                  {717, "used an address in the wrong space"},
                  {718, "jumped to an invalid address"},
                  {719, "crashed"}};
    for (size_t i = 0; site->errors && site->api->layer != LAYER_LIBRARY && i < COUNT_OF(faults);
         i++)
        if (site->first_error == faults[i].status)
            return faults[i].text;
    return NULL;
}

static const struct site *first_to_fail(const struct process *process) {
    const struct site *first = NULL;
    FOR_EACH (site, process->sites)
        if (fault_of(site) && (!first || site->first_error_ns < first->first_error_ns))
            first = site;
    return first;
}

enum suspicion { IN_FLIGHT, OF_USER, LIKE_FILE, NAMED };

static enum suspicion suspicion_of(struct assertion assertion, const char *kernel,
                                   const struct trace *trace) {
    return kernel && assertion_names(assertion, kernel)      ? NAMED
           : kernel && assertion_suggests(assertion, kernel) ? LIKE_FILE
           : trace->site->origin == ORIGIN_USER              ? OF_USER
                                                             : IN_FLIGHT;
}

struct suspect {
    const struct trace *trace;
    const char *name;
    enum suspicion suspicion;
    uint64_t launches, host_ns;
    size_t order;
};

typedef LIST(struct suspect *) suspect_list;

static int likeliest_first(const void *left, const void *right) {
    const struct suspect *a = *(struct suspect *const *)left, *b = *(struct suspect *const *)right;
    return a->suspicion != b->suspicion ? ORDER(b->suspicion, a->suspicion)
                                        : ORDER(a->order, b->order);
}

static enum suspicion suspicion_of_launch(struct symbolizer *symbolizer, const struct site *site,
                                          struct assertion assertion) {
    const struct trace *trace = trace_of(symbolizer, site->stack);
    enum suspicion most =
        suspicion_of(assertion, site->kernel ? kernel_name(symbolizer, site) : NULL, trace);
    for (size_t i = 0; site->graph && i < site->graph->nodes.count; i++) {
        struct graph_member node = site->graph->nodes.items[i];
        const char *name =
            node.kernel ? kernel_name_at(symbolizer, node.kernel, node.site->stack) : NULL;
        enum suspicion own = suspicion_of(assertion, name, trace);
        most = own > most ? own : most;
    }
    return most;
}

static suspect_list suspects_among(struct symbolizer *symbolizer, call_list launches,
                                   struct assertion assertion) {
    suspect_list suspects = {0};
    struct index by_site = {0}, by_line = {0};
    FOR_EACH (call, launches) {
        const struct site *site = call->site;
        struct suspect *suspect = index_get(&by_site, hash_mix(0, (uintptr_t)site));
        if (!suspect) {
            const struct trace *trace = trace_of(symbolizer, site->stack);
            const char *name = site->api->class == CLASS_GRAPH_LAUNCH ? "a graph"
                               : site->kernel ? name_unqualified(kernel_name(symbolizer, site))
                                              : "a kernel";
            uint64_t key = hash_text(trace_place_hash(trace), name);
            if (!(suspect = index_get(&by_line, key))) {
                suspect = index_put(&by_line, key, NEW(struct suspect));
                *suspect = (struct suspect){trace, text_printable(name),
                                            suspicion_of_launch(symbolizer, site, assertion),
                                            .order = suspects.count};
                LIST_ADD(suspects, suspect);
            }
            index_put(&by_site, hash_mix(0, (uintptr_t)site), suspect);
        }
        suspect->launches++;
        suspect->host_ns += call->duration_ns;
    }
    LIST_SORT(suspects, likeliest_first);
    while (suspects.count && suspects.items[0]->suspicion == NAMED &&
           suspects.items[suspects.count - 1]->suspicion != NAMED)
        suspects.count--;
    return suspects;
}

enum { MOST_NAMED = 6 };

static const char *suspects_text(suspect_list suspects) {
    const char *text = NULL;
    for (size_t i = 0; i < suspects.count && i < MOST_NAMED; i++)
        text = text_join(text, ", ",
                         arena_format("%s at %s", suspects.items[i]->name,
                                      wording_line(trace_location(suspects.items[i]->trace))));
    return suspects.count > MOST_NAMED
               ? arena_format("%s and %zu more", text, suspects.count - MOST_NAMED)
               : text;
}

static const char *evidence_for(const struct analysed_run *run, const struct site *failed,
                                struct assertion assertion, suspect_list suspects) {
    const char *text =
        arena_format("The error surfaced in %s at %s.", failed->api->name,
                     wording_line(trace_location(trace_of(run->symbolizer, failed->stack))));
    if (assertion.test)
        text = arena_format("%s The assertion is `%s`, at %s:%lu.", text,
                            text_printable(assertion.test),
                            text_printable(path_basename(assertion.file)), assertion.line);
    if (suspects.count > 1)
        text = arena_format("%s These had not finished, the likeliest first: %s.", text,
                            suspects_text(suspects));
    return text;
}

static const char *advice_for(const struct site *failed, suspect_list suspects) {
    const char *advice =
        failed->first_error == STATUS_ASSERT
            ? "check the values that go into this line, such as an index or a label out of range."
            : "check this launch's pointers and bounds; compute-sanitizer finds the instruction.";
    if (!suspects.count)
        return "run it again with CUDA_LAUNCH_BLOCKING=1, or under compute-sanitizer.";
    return suspects.count == 1
               ? advice
               : arena_format("%s With CUDA_LAUNCH_BLOCKING=1, only the guilty launch is named.",
                              advice);
}

static struct finding *finding_for(const struct analysed_run *run, const struct site *failed) {
    const struct process *process = failed->process;
    struct assertion assertion = failed->first_error == STATUS_ASSERT
                                     ? assertion_in(process->driver_text)
                                     : (struct assertion){0};
    bool is_launch = failed->api->class == CLASS_LAUNCH || failed->api->class == CLASS_GRAPH_LAUNCH;
    struct in_flight flight = {0};
    struct call own = {.site = failed};
    if (is_launch && process->flags & PROFILE_LAUNCHES_BLOCK) /* It reports its own fault. */
        LIST_ADD(flight.launches, &own);
    else
        flight = in_flight_at(process, failed->device, failed->first_error_ns);
    suspect_list suspects = suspects_among(run->symbolizer, flight.launches, assertion);
    struct finding *finding = finding_at(
        &kernel_fault,
        suspects.count ? suspects.items[0]->trace : trace_of(run->symbolizer, failed->stack),
        process,
        arena_format("%s%s in flight", flight.is_cut_off ? "at least " : "",
                     text_amount(flight.launches.count, "launch")));
    finding->headline =
        suspects.count == 1 ? arena_format("%s %s", suspects.items[0]->name, fault_of(failed))
        : suspects.count    ? arena_format("one of %zu kernels %s, perhaps %s", suspects.count,
                                           fault_of(failed), suspects.items[0]->name)
                         : arena_format("a kernel whose launch was not seen %s", fault_of(failed));
    finding->evidence = evidence_for(run, failed, assertion, suspects);
    finding->advice = advice_for(failed, suspects);
    for (size_t i = 0; suspects.count > MOST_NAMED && i < suspects.count; i++)
        LIST_ADD(finding->callers,
                 (struct caller){trace_location(suspects.items[i]->trace),
                                 suspects.items[i]->launches, suspects.items[i]->host_ns});
    finding_price(finding, NATURE_BREACH, (struct gain){0});
    return finding;
}

static finding_list find(const struct analysed_run *run) {
    finding_list findings = {0};
    struct index by_line = {0};
    FOR_EACH (process, run->run->processes) {
        const struct site *failed = first_to_fail(process);
        struct finding *finding = failed ? finding_for(run, failed) : NULL;
        uint64_t key = finding ? hash_mix(0, trace_line_hash(finding->trace)) : 0;
        struct finding *like = finding ? index_get(&by_line, key) : NULL;
        if (like)
            LIST_ADD(like->processes, process);
        else if (finding)
            LIST_ADD(findings, index_put(&by_line, key, finding));
    }
    return findings;
}

const struct rule kernel_fault = {
    .name = "kernel-fault",
    .summary = "A kernel has crashed, or has failed an assertion.",
    .why = "Kernels run after their launches have returned, so the error comes out of some later "
           "call, whose line has nothing to do with it.",
    .fires = "A call returns an error that leaves the context unusable. The suspects are the "
             "launches on its device that no successful wait and no sample of GPU time had seen "
             "finish. If a failed assertion names one of their kernels, only that is left.",
    .fix = "Check the indices, sizes and pointers that the named launch was given.",
    .caveat = "Among several suspects, the first is only the likeliest: one named like the "
              "assertion's file, then one that your own code launched, then the latest.",
    .blame = BLAME_USER,
    .is_found_by_counts = true,
    .find = find,
};
