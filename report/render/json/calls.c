/* The calls that the JSON report lists whatever the rules say: first, costly and failed ones. */
#include "analysis/error_names.h"
#include "render/json/parts.h"

/* clang-format off */

static json_t *json_api(const struct api_total *api) {
    return json_pack("{so so so so so so so so so}",
        "name", json_text(api->api->name),
        "calls", json_count(api->calls),
        "errors", json_count(api->errors),
        "total_ns", json_count(api->total_ns),
        "median_ns", json_count(distribution_quantile(api->latencies, 0.5)),
        "p99_ns", json_count(distribution_quantile(api->latencies, 0.99)),
        "max_ns", json_count(api->max_ns),
        "timed_calls", json_count(api->timed_calls),
        "inferred_calls", json_count(api->inferred_calls));
}

json_t *json_apis(const struct run *run) {
    json_t *apis = json_array();
    FOR_EACH (api, run->apis)
        json_array_append_new(apis, json_api(api));
    return apis;
}

json_t *json_cuda_start(starting_call_list starts) {
    json_t *array = json_array();
    FOR_EACH (start, starts)
        json_array_append_new(array, json_pack("{so si so}",
            "api", json_text(start.site->api->name),
            "pid", start.site->process->pid,
            "ns", json_count(start.ns)));
    return array;
}

json_t *json_lines(const struct ledger *ledger) {
    enum { MAX_LINES = 50 };
    total_list lines = totals_of(ledger->symbolizer, ledger->calls, KEYS(by_place), COST_HOST_NS);
    lines.count = lines.count < MAX_LINES ? lines.count : MAX_LINES;
    json_t *array = json_array();
    FOR_EACH (line, lines)
        json_array_append_new(array, json_with_place(json_pack("{so so so}",
            "api", json_text(total_main_api(line)->name),
            "calls", json_count(line->costs[COST_CALLS]),
            "total_ns", json_count(line->costs[COST_HOST_NS])), total_trace(ledger->symbolizer, line)));
    return array;
}

static json_t *json_failed_call(const struct failure *failure) {
    if (!failure)
        return json_null();
    return json_with_place(json_pack("{so so so}",
        "api", json_text(failure->api->name),
        "error", json_text(error_name(failure->api, failure->status)),
        "status", failure->status ? json_count(failure->status) : json_null()), failure->trace);
}

/* clang-format on */

json_t *json_failures(failure_list failures) {
    json_t *array = json_array();
    FOR_EACH (failure, failures) {
        json_t *object = json_failed_call(failure);
        json_object_set_new(object, "calls", json_count(failure->calls));
        json_object_set_new(object, "routine", json_boolean(failure->is_routine));
        json_object_set_new(object, "broken_by", json_failed_call(failure->broken_by));
        json_array_append_new(array, object);
    }
    return array;
}
