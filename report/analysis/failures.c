#include "analysis/failures.h"

#include "analysis/error_names.h"

/* After a sticky error every site fails. Those beyond this many stacks are only counted. */
enum { MAX_STACKS = 256 };

static bool is_capture_error(const struct site *site) {
    return site->api->layer != LAYER_LIBRARY && site->first_error >= STATUS_FIRST_OF_CAPTURE &&
           site->first_error <= STATUS_LAST_OF_CAPTURE;
}

/* Libraries learn what a device or a module has by asking and being refused. They do not give the
 * GPU work, wait for it or take memory on trial. */
static bool is_probe(const struct site *site, const struct trace *trace) {
    const struct api *api = site->api;
    bool is_question = api->class == CLASS_OTHER || api->class == CLASS_PROPERTIES ||
                       api->class == CLASS_ATTRIBUTE || api->class == CLASS_SLOW_QUERY ||
                       api->object == NVML_SESSION;
    return trace->site->origin != ORIGIN_USER && is_question && !is_capture_error(site) &&
           !error_is_grave(api, site->first_error);
}

static struct failure *failure_at(struct symbolizer *symbolizer, const struct site *site) {
    struct failure *failure = NEW(struct failure);
    const struct trace *trace = trace_of(symbolizer, site->stack);
    *failure = (struct failure){site->api, site->first_error, site->errors, trace,
                                .is_routine = is_probe(site, trace)};
    return failure;
}

static const struct site *capture_breaker(const struct site *invalidated) {
    if (!is_capture_error(invalidated) || invalidated->first_error != STATUS_CAPTURE_INVALIDATED)
        return NULL;
    const struct site *latest = NULL;
    FOR_EACH (site, invalidated->process->sites)
        if (is_capture_error(site) && site->first_error != STATUS_CAPTURE_INVALIDATED &&
            site->first_error_ns <= invalidated->first_error_ns &&
            (!latest || site->first_error_ns > latest->first_error_ns))
            latest = site;
    return latest;
}

static int earliest_first(const void *left, const void *right) {
    const struct site *a = *(const struct site *const *)left;
    const struct site *b = *(const struct site *const *)right;
    int order = ORDER(a->process->start_unix_ns + a->first_error_ns,
                      b->process->start_unix_ns + b->first_error_ns);
    return order ? order : ORDER(b->errors, a->errors);
}

static failure_list failures_with_lines(struct symbolizer *symbolizer, const struct run *run) {
    site_list sites = {0};
    FOR_EACH (process, run->processes)
        FOR_EACH (site, process->sites)
            if (site->errors)
                LIST_ADD(sites, site);
    LIST_SORT(sites, earliest_first);

    failure_list failures = {0};
    struct index stacks = {0}, by_key = {0};
    FOR_EACH (site, sites) {
        if (index_add(&stacks, hash_mix(0, (uintptr_t)site->stack)) &&
            stacks.map.count > MAX_STACKS)
            break;
        struct failure *failure = failure_at(symbolizer, site);
        uint64_t key = hash_text(trace_place_hash(failure->trace), site->api->name);
        key = hash_mix(key, (uint64_t)failure->status << 1 | failure->is_routine);
        struct failure *known = index_get(&by_key, key);
        if (known) {
            known->calls += failure->calls;
            continue;
        }
        const struct site *breaker = capture_breaker(site);
        failure->broken_by = breaker ? failure_at(symbolizer, breaker) : NULL;
        LIST_ADD(failures, index_put(&by_key, key, failure));
    }
    return failures;
}

static void add_bare_count(failure_list *failures, const struct api_total *total) {
    uint64_t listed = 0;
    FOR_EACH (failure, *failures)
        listed += strcmp(failure->api->name, total->api->name) == 0 ? failure->calls : 0;
    if (listed >= total->errors)
        return;
    struct failure *rest = NEW(struct failure);
    *rest = (struct failure){.api = total->api,
                             .calls = total->errors - listed,
                             .is_routine = total->api->class == CLASS_GETTER};
    LIST_ADD(*failures, rest);
}

failure_list failures_of(struct symbolizer *symbolizer, const struct run *run) {
    failure_list failures = failures_with_lines(symbolizer, run), ordered = {0};
    FOR_EACH (total, run->apis)
        add_bare_count(&failures, total);
    FOR_EACH (failure, failures)
        if (!failure->is_routine)
            LIST_ADD(ordered, failure);
    FOR_EACH (failure, failures)
        if (failure->is_routine)
            LIST_ADD(ordered, failure);
    return ordered;
}
