#include "render/html/rows.h"

/* The first are those of enum idle_cause; a call has the colour of the idle time that it can cause.
 * page/picture_model.js lists them in the same order. */
enum colour { COLOUR_KERNEL = IDLE_CAUSE_COUNT, COLOUR_COPY, COLOUR_RANGE };

/* Short slices of one colour and one finding that lie close together, or else a single slice. */
struct bundle {
    struct span span;
    unsigned colour;
    struct slice_label label; /* of the longest */
    const struct call *call;  /* of the first; NULL on tracks without calls */
    uint64_t longest_ns, covered_ns, count;
};

typedef LIST(struct bundle) bundle_list;

static unsigned call_colour(const struct call *call) {
    const struct api *api = call->site->api;
    return call_only_waits(call) || call_is_long_copy(call)   ? IDLE_SYNC
           : api->compiles                                    ? IDLE_COMPILE
           : api_queues_work(api) || api->class == CLASS_WORK ? IDLE_LAUNCH
                                                              : IDLE_SLOW_CALL;
}

static struct bundle bundle_of(struct labeller *labeller, enum track_kind kind, struct slice slice,
                               struct span within) {
    struct span span = {slice.span.start_ns > within.start_ns ? slice.span.start_ns
                                                              : within.start_ns,
                        slice.span.end_ns < within.end_ns ? slice.span.end_ns : within.end_ns};
    struct bundle bundle = {span, COLOUR_RANGE, slice_label(labeller, kind, slice), .count = 1};
    bundle.longest_ns = bundle.covered_ns = span_length_ns(span);
    if (kind == TRACK_THREAD || kind == TRACK_STREAM)
        bundle.call = slice.call;
    if (kind == TRACK_THREAD)
        bundle.colour = call_colour(slice.call);
    else if (kind == TRACK_STREAM)
        bundle.colour = api_copies(slice.call->site->api->class) ? COLOUR_COPY : COLOUR_KERNEL;
    else if (kind == TRACK_IDLE)
        bundle.colour = slice.idle->cause;
    return bundle;
}

/* False if no bundle that is like it would stay within `widest_ns`. */
static bool join(bundle_list bundles, const struct bundle *next, uint64_t widest_ns) {
    for (size_t i = bundles.count; i-- > 0;) {
        struct bundle *open = &bundles.items[i];
        if (next->span.end_ns - open->span.start_ns >= widest_ns)
            return false;
        if (open->colour != next->colour || open->label.finding != next->label.finding)
            continue;
        if (next->longest_ns > open->longest_ns)
            open->longest_ns = next->longest_ns, open->label = next->label;
        open->span.end_ns = next->span.end_ns;
        open->covered_ns += next->covered_ns;
        open->count++;
        return true;
    }
    return false;
}

static size_t label_number(struct picture_labels *labels, const struct bundle *bundle) {
    struct slice_label label = bundle->label;
    const char *texts[] = {label.name, label.detail, label.line, label.code};
    uint64_t key = hash_mix(bundle->colour, label.finding);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        key = hash_text(key, texts[i] ? texts[i] : "");
    uint64_t *number = index_number(&labels->numbers, key);
    if (!*number) {
        json_array_append_new(labels->list,
                              json_pack("[oooooi]", json_text(label.name), json_text(label.detail),
                                        json_text(label.line), json_text(label.code),
                                        json_count(label.finding), bundle->colour));
        *number = json_array_size(labels->list);
    }
    return *number - 1;
}

json_t *html_row(struct picture_labels *labels, const struct track *track, struct span span,
                 size_t most_slices) {
    static const char *const kinds[] = {"steps", "regions", "thread", "stream", "idle"};
    enum { USUAL_COLOURS = 2 };
    uint64_t widest_ns =
        track->slices.count > most_slices ? span_length_ns(span) / most_slices * USUAL_COLOURS : 0;
    bundle_list bundles = {0};
    FOR_EACH (slice, track->slices) {
        struct bundle bundle = bundle_of(&labels->labeller, track->kind, slice, span);
        if (!join(bundles, &bundle, widest_ns))
            LIST_ADD(bundles, bundle);
    }
    json_t *slices = json_array();
    FOR_EACH (bundle, bundles) {
        const struct call *call = bundle.count == 1 ? bundle.call : NULL;
        uint64_t fields[] = {bundle.span.start_ns - span.start_ns,
                             span_length_ns(bundle.span),
                             span_length_ns(bundle.span) - bundle.covered_ns,
                             bundle.count,
                             label_number(labels, &bundle),
                             call ? (uint64_t)(call - call->site->process->calls.items) + 1 : 0};
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            json_array_append_new(slices, json_count(fields[i]));
    }
    return json_pack("{ss ss si so}", "kind", kinds[track->kind], "name", track->name, "device",
                     track->device, "slices", slices);
}
