/* Questions about sites, and phrases about findings, that several rules share. */
#pragma once

#include "base/text.h"
#include "rules/rule.h"

/* Below this, a copy's time goes to the call rather than to the bytes. */
enum { SMALL_COPY_BYTES = 64 << 10 };

uint64_t site_median_ns(const struct site *site);

/* The usual pause between one of its calls and the next. */
uint64_t site_gap_ns(const struct site *site);

bool site_is_copy(const struct site *site);

/* Whether most calls are followed at once by a sync, as in a framework's blocking copy. */
bool site_is_awaited(const struct site *site);

/* Whether the line that makes the call is not the user's. */
bool site_is_in_dependency(const struct site *site);

/* All calls but the one that each long-lived thread needs. */
uint64_t site_calls_beyond_needed(const struct site *site);

/* The time of its calls, with first calls counted as typical ones: they pay for initialisation. */
uint64_t site_steady_ns(const struct site *site, uint64_t typical_ns);

/* For the rules about creating and destroying. */
uint64_t churn_repeats(const struct site *site);
struct cost churn_cost(const struct site *site, uint64_t typical_ns);
void churn_describe(struct finding *finding, const char *object);

bool attribute_is_slow(uint32_t attribute);
const char *attribute_name(const struct api *api, uint32_t attribute);

enum framework { NO_FRAMEWORK, PYTORCH, CUPY, JAX, THRUST };

enum framework finding_framework(const struct finding *finding);

const char *phrase_ran(const struct finding *finding);     /* cudaMalloc ran 4,000 times */
const char *phrase_devices(const struct finding *finding); /* for device 0 */
const char *phrase_sizes(const struct finding *finding);   /* 1 KiB to 4 MiB; NULL if unknown */
