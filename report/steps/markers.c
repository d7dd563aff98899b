#include "steps/markers.h"

#include "base/amounts.h"

/* For each call, the work that was queued before it. A graph stands for many launches. */
static const uint64_t *work_before(const struct process *process) {
    enum { GRAPH_WEIGHT = 100 };
    uint64_t *work = NEW_ARRAY(uint64_t, process->calls.count + 1);
    FOR_EACH (call, process->calls)
        work[call_index + 1] =
            work[call_index] + (!call_is_work(&call)                          ? 0
                                : call.site->api->class == CLASS_GRAPH_LAUNCH ? GRAPH_WEIGHT
                                                                              : 1);
    return work;
}

/* For each call, how many before it were in a backward pass. */
static const uint32_t *backward_before(const struct process *process) {
    uint32_t *counts = NEW_ARRAY(uint32_t, process->calls.count + 1);
    FOR_EACH (call, process->calls)
        counts[call_index + 1] = counts[call_index] + site_is_in_backward_pass(call.site);
    return counts;
}

static bool holds_backward(const struct marker *marker, const uint32_t backward[]) {
    const size_t *calls = marker->calls.items, rounds = marker->calls.count - 1;
    size_t holding = 0;
    for (size_t i = 0; i < rounds; i++)
        holding += backward[calls[i + 1]] > backward[calls[i]];
    return 2 * holding > rounds;
}

/* Whether a call is in the ring whatever its time was, and keeps pace with the work. */
static bool can_mark(const struct call *call, bool is_on_feeder) {
    enum api_class class = call->site->api->class;
    return class == CLASS_SYNC || (is_on_feeder && class != CLASS_OTHER &&
                                   class != CLASS_ATTRIBUTE && class != CLASS_POLL);
}

static bool cuts_evenly(const struct marker *marker, const uint64_t work[], uint64_t all_work) {
    const size_t *calls = marker->calls.items, pieces = marker->calls.count - 1;
    distribution sizes = {0};
    for (size_t i = 0; i < pieces; i++)
        LIST_ADD(sizes, (struct bin){work[calls[i + 1]] - work[calls[i]], 1});
    distribution_settle(&sizes);
    uint64_t median = distribution_quantile(sizes, 0.5), alike = 0, alike_work = 0;
    FOR_EACH (size, sizes) {
        bool is_alike = 4 * size.ns >= median && size.ns <= 4 * median;
        alike += is_alike ? size.count : 0;
        alike_work += is_alike ? size.count * size.ns : 0;
    }
    return 5 * alike >= 3 * pieces && 3 * alike_work >= all_work;
}

/* In the whole run, so that a step begins at the same call however much the ring has lost. */
static uint64_t first_start_ns(const struct marker *marker) {
    const struct site *site = marker->site;
    return (site->process->has_lost_calls && site->timeline.count
                ? site->timeline.items[0].start_ns
                : site->process->calls.items[marker->calls.items[0]].start_ns);
}

static int rarest_first(const void *left, const void *right) {
    const struct marker *a = *(struct marker *const *)left, *b = *(struct marker *const *)right;
    return a->rounds != b->rounds ? ORDER(a->rounds, b->rounds)
                                  : ORDER(first_start_ns(a), first_start_ns(b));
}

static void weigh_threads(struct marker *marker, const uint64_t work_by_thread[], uint64_t all_work,
                          uint16_t first_thread) {
    struct index seen = {0};
    FOR_EACH (index, marker->calls) {
        uint16_t thread = marker->site->process->calls.items[index].thread;
        marker->is_on_first_thread |= thread == first_thread;
        if (all_work && index_add(&seen, hash_mix(0, thread)))
            marker->thread_share += (double)work_by_thread[thread] / (double)all_work;
    }
}

marker_list markers_of(const struct process *process) {
    const uint64_t *work = work_before(process);
    const uint32_t *backward = backward_before(process);
    uint64_t last_thread = 0;
    FOR_EACH (call, process->calls)
        raise_to(&last_thread, call.thread);
    uint64_t *work_by_thread = NEW_ARRAY(uint64_t, last_thread + 1);
    uint16_t first_thread = UINT16_MAX;
    FOR_EACH (call, process->calls) {
        work_by_thread[call.thread] += work[call_index + 1] - work[call_index];
        first_thread = call.thread < first_thread ? call.thread : first_thread;
    }
    struct index by_key = {0};
    marker_list all = {0}, markers = {0};
    FOR_EACH (call, process->calls) {
        if (!can_mark(&call, work_by_thread[call.thread]))
            continue;
        struct marker *marker = index_get(&by_key, marker_key(call.site));
        if (!marker) {
            LIST_ADD(all, marker = index_put(&by_key, marker_key(call.site), NEW(struct marker)));
            marker->site = call.site;
        }
        if (!marker->all_calls++ ||
            work[marker->calls.items[marker->calls.count - 1]] != work[call_index])
            LIST_ADD(marker->calls, call_index);
    }
    FOR_EACH (site, process->sites) {
        struct marker *marker = index_get(&by_key, marker_key(site));
        if (marker)
            marker->calls_in_run += site->calls;
    }
    FOR_EACH (marker, all) {
        if (marker->calls.count < 2)
            continue;
        marker->rounds = (uint64_t)((double)marker->calls_in_run * (double)marker->calls.count /
                                        (double)marker->all_calls +
                                    0.5);
        struct arena_mark mark = arena_mark();
        marker->cuts_evenly = cuts_evenly(marker, work, work[process->calls.count]);
        marker->holds_backward = holds_backward(marker, backward);
        weigh_threads(marker, work_by_thread, work[process->calls.count], first_thread);
        arena_release(mark);
        LIST_ADD(markers, marker);
    }
    LIST_SORT(markers, rarest_first);
    return markers;
}

bool marker_is_overdue(const struct marker *marker) {
    enum { ROUNDS = 3 };
    size_t rounds = marker->calls.count - 1, last = marker->calls.items[rounds];
    return (marker->site->process->calls.count - last) * rounds >
           ROUNDS * (last - marker->calls.items[0]);
}

bool markers_alternate(const struct marker *one, const struct marker *other) {
    size_t next = 0, alone = 0;
    FOR_EACH (end, other->calls) {
        size_t first = next;
        while (next < one->calls.count && one->calls.items[next] < end)
            next++;
        alone += end_index && next - first == 1;
    }
    return 2 * alone >= other->calls.count - 1;
}

bool markers_fill_rounds(marker_list rare, const struct marker *frequent) {
    size_t rounds = frequent->calls.count - 1, calls = 0, filled = 0;
    FOR_EACH (marker, rare)
        calls += marker->calls.count;
    if (calls < rounds)
        return false;
    struct arena_mark mark = arena_mark();
    const size_t *marks = frequent->calls.items;
    bool *has_rare = NEW_ARRAY(bool, frequent->site->process->calls.count);
    FOR_EACH (marker, rare)
        FOR_EACH (call, marker->calls)
            has_rare[call] = true;
    while (filled < rounds &&
           memchr(has_rare + marks[filled], true, marks[filled + 1] - marks[filled]))
        filled++;
    arena_release(mark);
    return filled == rounds;
}

size_t marker_times_in_round(const struct marker *frequent, const struct marker *rare) {
    size_t next = 0, times = 0;
    FOR_EACH (end, rare->calls) {
        size_t first = next;
        while (next < frequent->calls.count && frequent->calls.items[next] < end)
            next++;
        if (end_index > 1 && next - first != times)
            return 0;
        times = next - first;
    }
    return times;
}
