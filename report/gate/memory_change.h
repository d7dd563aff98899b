/* Judges a run's memory against a baseline's. */
#pragma once

#include "gate/baseline.h"

struct memory_change {
    finding_list findings; /* the lines that have raised the peak */
    const char *summary;   /* NULL unless that is past the tolerance */
    const char *why_unable;
};

/* Also tells the report's findings of memory that grows whether the baseline had them. */
struct memory_change memory_change_of(struct report *report, const struct baseline *baseline);
