#include "gate/baseline.h"

#include "base/text.h"
#include "common/files.h"
#include "engine/blame.h"
#include "frames/source.h"
#include "symbols/image.h"
#include "symbols/names.h"

enum { CODE_CHARACTERS = 120 };

static int in_review_order(const void *left, const void *right) {
    const struct baseline_entry *a = *(struct baseline_entry *const *)left;
    const struct baseline_entry *b = *(struct baseline_entry *const *)right;
    int order = strcmp(a->file, b->file);
    order = order ? order : strcmp(a->function, b->function);
    order = order ? order : strcmp(a->rule, b->rule);
    return order ? order : strverscmp(a->fingerprint, b->fingerprint);
}

static bool lies_earlier(const struct frame *frame, const struct frame *other) {
    int order = strcmp(frame->file ? frame->file : frame->module,
                       other->file ? other->file : other->module);
    return order ? order < 0 : frame->line < other->line;
}

/* A candidate's primary site is its costliest, which varies from run to run. Its first in the
 * source does not. */
struct baseline_entry *baseline_entry_for(struct symbolizer *symbolizer,
                                          const struct finding *candidate) {
    const struct frame *frame = finding_location(candidate);
    const struct process *process = candidate->process;
    const char *api = candidate->api ? candidate->api->name : "";
    FOR_EACH (site, candidate->sites) {
        const struct frame *other = trace_location(blamed_trace(symbolizer, site));
        if (lies_earlier(other, frame) ||
            (!lies_earlier(frame, other) && strcmp(site->api->name, api) < 0))
            frame = other, process = site->process, api = site->api->name;
    }
    const char *code = source_line(frame, process);
    struct baseline_entry *entry = NEW(struct baseline_entry);
    *entry = (struct baseline_entry){
        .fingerprint = candidate->fingerprint,
        .rule = candidate->rule->name,
        .api = api,
        .function = text_printable(frame->function ? name_unqualified(frame->function) : "?"),
        .file = text_printable(path_basename(frame->file ? frame->file : frame->module)),
        .code = code ? text_shorten_characters(text_printable(code), CODE_CHARACTERS) : "",
        .calls = candidate->calls,
        .candidate = candidate,
        .keys = finding_member_keys(candidate)};
    return entry;
}

member_keys finding_member_keys(const struct finding *finding) {
    member_keys keys = {0};
    FOR_EACH (site, finding->sites)
        LIST_ADD(keys, hash_mix((uintptr_t)finding->rule, (uintptr_t)site));
    if (!keys.count)
        LIST_ADD(keys, hash_mix((uintptr_t)finding->rule, finding->trace->hash));
    return keys;
}

/* For each site, by its address, a uint64_t of its calls in the steady steps. */
static struct index steady_calls_of(const struct run_steps *all) {
    struct index by_site = {0};
    FOR_EACH (steps, all->of_loop) {
        process_take_turn(steps->process);
        size_t end = steps->recent.items[steps->recent.count - 1].end_call;
        for (size_t i = steps->recent.items[steps->first_steady].first_call; i < end; i++)
            ++*index_number(&by_site, hash_mix(0, (uintptr_t)steps->process->calls.items[i].site));
    }
    return by_site;
}

baseline_entries baseline_entries_of(const struct report *report) {
    struct index flagged = {0}, steady_calls = steady_calls_of(&report->steps);
    FOR_EACH (finding, report->findings) {
        member_keys keys = finding_member_keys(finding);
        FOR_EACH (key, keys)
            index_add(&flagged, key);
    }
    baseline_entries entries = {0};
    finding_list candidates = report_candidates(report);
    FOR_EACH (candidate, candidates) {
        struct baseline_entry *entry = baseline_entry_for(report->symbolizer, candidate);
        FOR_EACH (key, entry->keys)
            entry->is_finding |= index_get(&flagged, key) != NULL;
        FOR_EACH (site, candidate->sites) {
            const uint64_t *calls = index_get(&steady_calls, hash_mix(0, (uintptr_t)site));
            entry->per_step += calls ? (double)*calls / (double)report->steps.steady_count : 0;
        }
        LIST_ADD(entries, entry);
    }
    LIST_SORT(entries, in_review_order);
    return entries;
}

struct baseline *baseline_of(const struct report *report) {
    struct baseline *baseline = NEW(struct baseline);
    baseline->tolerance_percent = DEFAULT_TOLERANCE_PERCENT;
    for (const struct rule *const *rule = report->options.rules; *rule; rule++)
        LIST_ADD(baseline->rules, (struct known_rule){.rule = *rule});
    baseline->entries = baseline_entries_of(report);
    if ((baseline->has_steps = report->steps.of_loop.count)) {
        const struct steps *lead = report->steps.of_loop.items[0];
        baseline->steps = (struct step_wish){.region = lead->region ? lead->region->name : NULL,
                                             .loop = loop_name_of(lead->loop, lead->process)};
    }
    baseline->ranks = run_rank_count(report->run);
    baseline->nests = nests_of(report);
    baseline->memory = report_is_of_files(report) ? NULL : memory_lines_of(report);
    return baseline;
}

const struct known_rule *baseline_rule(const struct baseline *baseline, const struct rule *rule) {
    for (size_t i = 0; i < baseline->rules.count; i++)
        if (baseline->rules.items[i].rule == rule)
            return &baseline->rules.items[i];
    return NULL;
}

const struct binary *baseline_stale_binary(baseline_entries entries) {
    FOR_EACH (entry, entries) {
        if (!entry->is_finding || !entry->candidate)
            continue;
        const struct frame *frames[] = {entry->candidate->trace->site,
                                        entry->candidate->trace->user};
        for (size_t i = 0; i < COUNT_OF(frames); i++)
            if (frames[i] && frames[i]->image && frames[i]->image->state != IMAGE_USABLE)
                return frames[i]->image->binary;
    }
    return NULL;
}
