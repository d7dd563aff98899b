#include "base/text.h"
#include "steps/steps.h"

const char *const measure_names[MEASURES] = {COUNT_KIND_NAMES, "bytes"};

const char *measure_text(size_t measure, double amount) {
    static const char *const nouns[COUNT_KINDS][2] = {{"launch", "launches"},
                                                      {"sync", "syncs"},
                                                      {"copy", "copies"},
                                                      {"allocation", "allocations"},
                                                      {"slow query", "slow queries"},
                                                      {"compilation", "compilations"}};
    uint64_t whole = (uint64_t)(amount + 0.5);
    if (measure == MEASURE_BYTES && amount < 10 && amount != (double)whole)
        return arena_format("%.2f bytes copied", amount);
    if (measure == MEASURE_BYTES)
        return arena_format("%s copied", text_bytes(whole));
    bool is_whole =
        amount >= 100 || (amount > (double)whole - 0.005 && amount < (double)whole + 0.005);
    return arena_format("%s %s", is_whole ? text_count(whole) : arena_format("%.2f", amount),
                        nouns[measure][!is_whole || whole != 1]);
}
