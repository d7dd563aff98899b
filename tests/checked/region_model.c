/* Prints what the loader knows of the syncs in regions, and no report shows. */
#include <inttypes.h>
#include <stdio.h>

#include "load/load.h"

static void print_region(const struct region *region) {
    printf("worst");
    FOR_EACH (found, region->worst[COUNT_SYNC])
        printf(" %s=%" PRIu64, found.site->api->name, found.calls);
    printf("\ntiers");
    for (size_t tier = 0; tier < ROUND_TIERS; tier++)
        printf(" %u", region->rounds.most[tier][COUNT_SYNC]);
    printf("\nrecent");
    FOR_EACH (entry, region->recent)
        printf(" %u", entry.counts[COUNT_SYNC]);
    printf("\n");
}

int main(int count, char **arguments) {
    const struct run *run =
        load_profiles((string_list){(const char **)arguments + 1, count - 1}, 0);
    FOR_EACH (process, run->processes)
        FOR_EACH (region, process->regions)
            print_region(region);
    return 0;
}
