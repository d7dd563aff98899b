#include "tables/apis.h"

#include "base/text.h"

enum { NAME, CALLS, ERRORS, SHARE, TOTAL, MEDIAN, P99, MAX };

static struct cell api_cell(const struct view *view, const void *row, unsigned which) {
    const struct api_total *api = row;
    double share =
        api->total_ns ? (double)api->total_ns / (double)*(const uint64_t *)view->context : 0;
    if (which >= TOTAL && !api->timed_calls)
        return (struct cell){0};
    switch (which) {
    case NAME:
        return cell_of_text(
            arena_format("%s%s", api->api->name, api->inferred_calls ? " (inferred)" : ""));
    case CALLS:
    case ERRORS:
        return cell_of_count(which == CALLS ? api->calls : api->errors);
    case SHARE:
        return (struct cell){text_share(share), .value = share};
    case MEDIAN:
    case P99:
        return cell_of_time(distribution_quantile(api->latencies, which == P99 ? 0.99 : 0.5));
    default:
        return cell_of_time(which == TOTAL ? api->total_ns : api->max_ns);
    }
}

void tables_add_apis(table_list *tables, const struct view *view) {
    static const struct column columns[] = {{"API", COLUMN_NAME, api_cell, NAME},
                                            {"calls", COLUMN_NUMBER, api_cell, CALLS},
                                            {"errors", COLUMN_NUMBER, api_cell, ERRORS},
                                            {"share", COLUMN_BAR, api_cell, SHARE},
                                            {"total", COLUMN_NUMBER, api_cell, TOTAL},
                                            {"median", COLUMN_NUMBER, api_cell, MEDIAN},
                                            {"p99", COLUMN_NUMBER, api_cell, P99},
                                            {"max", COLUMN_NUMBER, api_cell, MAX},
                                            {0}};
    api_total_list apis = view->ledger->apis;
    uint64_t all_ns = 0;
    FOR_EACH (api, apis)
        all_ns += api->total_ns;
    struct view own = *view;
    own.context = &all_ns;
    table_add(tables, (struct table){"apis", .title = "Costliest APIs"}, columns, &own, apis.items,
              apis.count);
}
