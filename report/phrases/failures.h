/* The sentences about calls that failed. */
#pragma once

#include "analysis/report.h"
#include "phrases/places.h"

/* One for each failure, up to `limit`, and then one for the rest. The routine failures are left
 * out unless the limit is SIZE_MAX. */
string_list phrase_failures(failure_list failures, frame_namer *name, size_t limit);
