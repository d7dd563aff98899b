/* The page's chart of step time over the run. */
#include "render/html/data.h"

enum { MOST_COLUMNS = 100 };

/* One stall among a column's steps must show, so it has their slowest as well as their median. */
static json_t *json_column(const struct step_time *steps, size_t count) {
    const struct step_time *slowest = steps;
    distribution lengths = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t ns = span_length_ns(steps[i].span);
        slowest = ns > span_length_ns(slowest->span) ? &steps[i] : slowest;
        LIST_ADD(lengths, (struct bin){ns, 1});
    }
    distribution_settle(&lengths);
    return json_pack("[ooooo]", json_count(steps->number), json_count(count),
                     json_count(distribution_quantile(lengths, 0.5)), json_count(slowest->number),
                     json_count(span_length_ns(slowest->span)));
}

json_t *html_step_chart(const struct step_times *times) {
    if (!times->count)
        return json_null();
    json_t *columns = json_array();
    uint64_t number = 1;
    FOR_EACH (average, times->earlier) {
        json_array_append_new(columns,
                              json_pack("[ooo]", json_count(number), json_count(average.count),
                                        json_count(average.ns)));
        number += average.count;
    }
    size_t count = times->recent.count, parts = count < MOST_COLUMNS ? count : MOST_COLUMNS;
    for (size_t i = 0; i < parts; i++) {
        size_t first = count * i / parts, end = count * (i + 1) / parts;
        json_array_append_new(columns, json_column(&times->recent.items[first], end - first));
    }
    return json_pack("{so so so so}", "count", json_count(times->count), "warm_up",
                     json_count(times->warm_up), "drawn", json_count(times->typical->number),
                     "columns", columns);
}
