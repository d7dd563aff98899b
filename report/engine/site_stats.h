/* Questions about a site that several rules ask. */
#pragma once

#include "engine/analysed_run.h"
#include "profile/site_groups.h"

/* Below this, a copy's time goes to the call rather than to the bytes. */
enum { SMALL_COPY_BYTES = 64 << 10 };

uint64_t site_median_ns(const struct site *site);

/* The usual pause between one of its calls and the next; UINT64_MAX if none was recorded. */
uint64_t site_gap_ns(const struct site *site);

/* The usual pause between the first calls of these sites. In a recursion each stack may be seen
 * only once, and then this is what says how soon the line is reached again. UINT64_MAX for few
 * sites. */
uint64_t sites_sibling_gap_ns(site_list sites);

bool site_is_copy(const struct site *site);

/* Whether most calls are followed at once by a sync, as in a framework's blocking copy. */
bool site_is_awaited(const struct site *site);

/* Whether the line that makes the call is not the user's. */
bool site_is_in_dependency(const struct analysed_run *run, const struct site *site);

/* Equal for calls from one of the user's lines. */
uint64_t site_line_hash(const struct analysed_run *run, const struct site *site);

site_groups sites_by_line(const struct analysed_run *run, site_list sites);

/* Equal for calls from one innermost Python line, or without Python from one of the user's. */
uint64_t site_statement_hash(const struct analysed_run *run, const struct site *site);

/* All calls but the one that each long-lived thread needs. */
uint64_t site_calls_beyond_needed(const struct site *site);

/* The time of its calls, with first calls counted as typical ones: they pay for initialisation. */
uint64_t site_steady_ns(const struct site *site, uint64_t typical_ns);
