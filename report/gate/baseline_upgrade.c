#include "gate/baseline_upgrade.h"

#include <math.h>

#include "base/amounts.h"
#include "base/text.h"
#include "engine/site_stats.h"
#include "gate/nests_json.h"
#include "symbols/names.h"

static bool any_site(const struct analysed_run *run, const struct site *site) {
    (void)run, (void)site;
    return true;
}

static bool is_sync_or_scalar_read(const struct analysed_run *run, const struct site *site) {
    (void)run;
    return site->api->class == CLASS_SYNC || (site->direction == TO_HOST && site->amount_max <= 64);
}

static bool is_modest_async_copy(const struct analysed_run *run, const struct site *site) {
    return site->api->class == CLASS_ASYNC_COPY && site->amount_min < 32 << 20 &&
           !(site_is_awaited(site) && site_is_in_dependency(run, site));
}

static bool is_not_own_blocking_copy(const struct analysed_run *run, const struct site *site) {
    return site->api->class != CLASS_COPY || site_is_in_dependency(run, site);
}

/* Format 1 counted each process by itself, and stored Rust and cgo functions by their hashes. */
static void upgrade_first(struct baseline *baseline) {
    static const struct known_rule known[] = {{&allocation_churn, any_site, 2},
                                              {&device_properties_in_loop, any_site, 2},
                                              {&object_churn, any_site, 2},
                                              {&pageable_async_copy, is_modest_async_copy, 2},
                                              {&pinned_memory_churn, any_site, 2},
                                              {&pool_release, any_site, 2},
                                              {&repeated_slow_call, any_site, 2},
                                              {&slow_attribute_in_loop, any_site, 2},
                                              {&slow_query_in_loop, any_site, 2},
                                              {&small_copies_in_loop, any_site, 63},
                                              {&sync_in_loop, is_sync_or_scalar_read, 63},
                                              {&underfilled_grid, any_site, 15}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        LIST_ADD(baseline->rules, known[i]);
    FOR_EACH (entry, baseline->entries)
        entry->is_known_by_file = name_holds_hash(entry->function);
    baseline->has_steps = false;
    baseline->steps = (struct step_wish){0};
    baseline->caveat = "the baseline has format 1, which holds only the totals of findings; write "
                       "it anew to judge every line of every loop";
}

/* A line's mean was rounded to thousandths. Only the range of a whole step was stored, which bounds
 * the spread of each line in it. */
static const char *add_line(struct nest *window, json_t *object, json_t *summaries) {
    static const double ROUNDING = 0.0005;
    struct nest_line wanted = {.api = "", .kernel = ""};
    const char *kind, *problem = loop_name_parse(&wanted.place, object);
    double mean, median, least, most;
    json_error_t error;
    if (problem ||
        json_unpack_ex(object, &error, 0, "{ss sF}", "kind", &kind, "per_step", &mean) != 0 ||
        (problem = measure_parse(&wanted.measure, kind)) ||
        json_unpack_ex(summaries, &error, 0, "{s{sF sF sF}}", kind, "median", &median, "least",
                       &least, "most", &most) != 0)
        return problem ? problem : arena_string(error.text);
    if (!(mean >= 0 && mean * (double)window->rounds < 0x1p62))
        return "a line has a negative or senseless count";
    double range = fmax(0, most - least);
    struct nest_line *line = nest_line_like(window, wanted);
    struct line_place *place = NEW(struct line_place);
    *place = (struct line_place){
        wanted.place.function, "", "",
        .total = (uint64_t)llround((mean + (range ? ROUNDING : 0)) * (double)window->rounds)};
    LIST_ADD(line->places, place);
    line->total += place->total;
    line->spread += mean != floor(mean) || !mean ? fmin(sqrt((mean + ROUNDING) * range), range / 2)
                    : least < median             ? ROUNDING
                                                 : 0;
    return NULL;
}

static const char *add_window(struct baseline *baseline, json_t *steps) {
    json_t *summaries, *lines;
    json_int_t count, steady;
    json_error_t error;
    if (json_unpack_ex(steps, &error, 0, "{sI sI so so}", "count", &count, "steady", &steady,
                       "per_step", &summaries, "lines", &lines) != 0)
        return arena_string(error.text);
    if (count < 1 || steady < 1 || !json_is_array(lines))
        return "the numbers of steps must be 1 or more, and \"lines\" a list";
    struct nest *window = NEW(struct nest);
    *window = (struct nest){.rounds = (uint64_t)steady,
                            .is_window = true,
                            .unseen_rounds = less((uint64_t)count, (uint64_t)steady)};
    LIST_ADD(baseline->nests.of_loops, window);
    const char *problem = NULL;
    for (size_t i = 0; i < json_array_size(lines) && !problem; i++)
        problem = add_line(window, json_array_get(lines, i), summaries);
    return problem;
}

/* Format 2 held the mean of each line in the recent steps. */
static const char *upgrade_second(struct baseline *baseline, json_t *steps) {
    static const struct rule *const known[] = {
        &accidental_double,    &allocation_churn,       &allocation_retry,
        &compile_in_loop,      &default_stream_barrier, &device_properties_in_loop,
        &gpu_starved,          &gridid_as_index,        &launch_bound,
        &local_memory,         &narrow_store,           &object_churn,
        &pageable_async_copy,  &pinned_memory_churn,    &pool_release,
        &repeated_slow_call,   &slow_attribute_in_loop, &slow_query_in_loop,
        &small_copies_in_loop, &sync_in_loop,           &uncoalesced_access,
        &underfilled_grid,     &variable_division};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        LIST_ADD(baseline->rules,
                 (struct known_rule){known[i], .took = known[i] == &pageable_async_copy
                                                           ? is_not_own_blocking_copy
                                                           : NULL});
    baseline->caveat = "the baseline has format 2, which holds the lines of one loop's recent "
                       "steps at most; write it anew to judge every line of every loop";
    const char *problem = baseline->has_steps ? add_window(baseline, steps) : NULL;
    return problem ? arena_format("\"steps\": %s", problem) : NULL;
}

const char *baseline_upgrade(struct baseline *baseline, int version, json_t *document) {
    if (version == 2)
        return upgrade_second(baseline, json_object_get(document, "steps"));
    upgrade_first(baseline);
    return NULL;
}
