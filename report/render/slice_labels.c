#include "render/slice_labels.h"

#include "base/text.h"
#include "costs/work_names.h"
#include "frames/source.h"
#include "phrases/gpu.h"
#include "phrases/host.h"
#include "symbols/names.h"

enum { MOST_CHARACTERS = 400 };

struct site_labels {
    struct slice_label call, work;
    size_t idle_findings[IDLE_CAUSE_COUNT];
};

const char *idle_cause_name(enum idle_cause cause) {
    static const char *const names[IDLE_CAUSE_COUNT] = {
        [IDLE_SYNC] = "sync",        [IDLE_SLOW_CALL] = "slow call", [IDLE_COMPILE] = "compiling",
        [IDLE_LAUNCH] = "launching", [IDLE_HOST] = "host code",
    };
    return names[cause];
}

struct labeller labeller_of(const struct report *report) {
    return (struct labeller){.report = report, .findings = idle_findings_of(report)};
}

static const char *shown(const char *text) {
    return text ? text_shorten_characters(text_printable(text), MOST_CHARACTERS) : NULL;
}

/* "3 × advance at solver.cu:58, 1 × fills at solver.cu:56"; NULL if the site launches no graph. */
static const char *graph_contents_text(struct symbolizer *symbolizer, const struct site *site) {
    enum { MOST_NAMED = 3, NAME_WIDTH = 60 };
    total_list nodes = graph_work_of(symbolizer, site->graph);
    const char *text = NULL;
    FOR_EACH (work, nodes) {
        if (work_index == MOST_NAMED)
            return arena_format("%s, and %s more", text, text_count(nodes.count - work_index));
        const char *name = work_brief_name(symbolizer, work->lead->site, work->lead->kernel);
        text = text_join(text, ", ",
                         arena_format("%s × %s at %s", text_count(work->costs[COST_LAUNCHES]),
                                      text_shorten(name, NAME_WIDTH),
                                      phrase_line(trace_location(total_trace(symbolizer, work)))));
    }
    return text;
}

static struct site_labels *labels_of(struct labeller *labeller, const struct site *site) {
    struct site_labels *labels = index_get(&labeller->by_site, hash_mix(0, (uintptr_t)site));
    if (labels)
        return labels;
    labels = index_put(&labeller->by_site, hash_mix(0, (uintptr_t)site), NEW(struct site_labels));
    struct symbolizer *symbolizer = labeller->report->symbolizer;
    const struct frame *frame = trace_location(trace_of(symbolizer, site->stack));
    const char *kernel = site->api->class == CLASS_LAUNCH ? kernel_name(symbolizer, site) : NULL;
    const struct work_name *other = other_work_name(site);
    const char *work = shown(kernel  ? name_brief(&symbolizer->kernels, kernel)
                             : other ? other->one
                                     : NULL);
    labels->call = (struct slice_label){shown(site->api->name), work, shown(phrase_line(frame)),
                                        shown(source_line(frame, site->process)),
                                        finding_of_site(&labeller->findings, site)};
    labels->work =
        (struct slice_label){work ? work : labels->call.name,
                             shown(kernel ? kernel : graph_contents_text(symbolizer, site)),
                             labels->call.line, .code = labels->call.code};
    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        labels->idle_findings[cause] = finding_of_idle(&labeller->findings, cause, site);
    return labels;
}

void labeller_learn(struct labeller *labeller, const struct site *site) {
    labels_of(labeller, site);
}

static struct slice_label idle_label(struct labeller *labeller, const struct idle_stretch *idle) {
    const struct site_labels *labels = labels_of(labeller, idle->site);
    if (idle->site->host)
        return (struct slice_label){
            phrase_host_state(idle->site),
            arena_format("while %s at %s",
                         phrase_host_activity(labeller->report->symbolizer, idle->site),
                         labels->call.line),
            labels->call.line, labels->call.code, labels->call.finding};
    const char *from = idle->from ? labels_of(labeller, idle->from)->call.line : NULL;
    return (struct slice_label){
        idle_cause_name(idle->cause), phrase_idle_stretch(idle->cause, labels->call.line, from),
        labels->call.line, labels->call.code, labels->idle_findings[idle->cause]};
}

struct slice_label slice_label(struct labeller *labeller, enum track_kind kind,
                               struct slice slice) {
    switch (kind) {
    case TRACK_THREAD:
        return labels_of(labeller, slice.call->site)->call;
    case TRACK_STREAM:
        return labels_of(labeller, slice.call->site)->work;
    case TRACK_IDLE:
        return idle_label(labeller, slice.idle);
    default:
        return (struct slice_label){.name = shown(slice.name)};
    }
}
