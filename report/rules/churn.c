#include "rules/churn.h"

#include "common/files.h"
#include "engine/site_stats.h"
#include "engine/wording.h"

/* A worker that got only one task has freed its buffer, but has not made it again. */
bool churn_is_exempt(const struct analysed_run *run, const struct site *site) {
    return !site->recreated && !(run->ignores_time && site->follow_ups.count);
}

uint64_t churn_repeats(const struct site *site) {
    return site->recreated;
}

/* Freeing first waits for the GPU. Where work was outstanding, a destruction that takes much
 * longer than the creation is put down to that. */
struct cost churn_cost(const struct site *site, uint64_t typical_ns) {
    struct cost cost = {.ns = site_steady_ns(site, typical_ns)};
    uint64_t making_ns = typical_ns;
    FOR_EACH (next, site->follow_ups)
        making_ns += next->api->class == CLASS_BUILD ? site_median_ns(next) : 0;
    FOR_EACH (next, site->follow_ups) {
        uint64_t own_ns = site_steady_ns(next, site_median_ns(next));
        if (next->api->class == CLASS_DESTROY && next->api->object != NVML_SESSION &&
            2 * next->behind_work > next->calls && own_ns > 2 * making_ns * next->calls) {
            own_ns = making_ns * next->calls;
            cost.hides_waiting = true;
        }
        cost.ns += own_ns;
    }
    return cost;
}

void churn_describe(const struct analysed_run *run, struct finding *finding, const char *object) {
    const struct site *destroyer = NULL;
    FOR_EACH (site, finding->sites)
        FOR_EACH (next, site->follow_ups)
            if (site->api->object == finding->api->object && next->api->class == CLASS_DESTROY &&
                (!destroyer || next->calls > destroyer->calls))
                destroyer = next;
    const char *sizes = wording_sizes(finding);
    finding->headline =
        arena_format("%s, %s %s%s", wording_ran(finding), sizes ? "each time for" : "making a new",
                     sizes ? sizes : object, sizes ? "" : " each time");
    if (!destroyer) {
        uint64_t between_launches = 0;
        FOR_EACH (site, finding->sites)
            between_launches += site->interleaved;
        finding->evidence =
            arena_format("none was destroyed, and %s were made after further launches",
                         text_count(between_launches));
        return;
    }
    const struct trace *trace = site_trace(run, destroyer);
    const struct frame *at = trace->user ? trace->user : trace->site;
    finding->evidence =
        arena_format("the %s is given up again by %s%s, median %s", object, destroyer->api->name,
                     at->line ? arena_format(" at %s:%u", path_basename(at->file), at->line) : "",
                     text_duration(site_median_ns(destroyer)));
}
