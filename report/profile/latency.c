#include "profile/latency.h"

void distribution_add(distribution *into, distribution from) {
    FOR_EACH (bin, from)
        LIST_ADD(*into, bin);
}

static int by_duration(const void *left, const void *right) {
    return ORDER(((const struct bin *)left)->ns, ((const struct bin *)right)->ns);
}

static void merge_neighbours(distribution *bins) {
    size_t kept = 0;
    FOR_EACH (bin, *bins) {
        if (kept && bins->items[kept - 1].ns == bin.ns)
            bins->items[kept - 1].count += bin.count;
        else
            bins->items[kept++] = bin;
    }
    bins->count = kept;
}

void distribution_settle(distribution *bins) {
    merge_neighbours(bins); /* A loop's values repeat, which leaves little to sort. */
    LIST_SORT(*bins, by_duration);
    merge_neighbours(bins);
}

uint64_t distribution_quantile(distribution bins, double quantile) {
    uint64_t total = 0, seen = 0;
    FOR_EACH (bin, bins)
        total += bin.count;
    FOR_EACH (bin, bins) {
        seen += bin.count;
        if ((double)seen >= quantile * (double)total)
            return bin.ns;
    }
    return 0;
}

uint64_t distribution_excess_ns(distribution bins, uint64_t limit_ns) {
    uint64_t excess_ns = 0;
    FOR_EACH (bin, bins)
        excess_ns += bin.ns > limit_ns ? (bin.ns - limit_ns) * bin.count : 0;
    return excess_ns;
}
