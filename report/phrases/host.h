/* What the host was doing at a sampled site. */
#pragma once

#include "costs/costs.h"

/* "the host was running crop()" */
const char *phrase_host_activity(struct symbolizer *symbolizer, const struct site *site);

/* One or two words. */
const char *phrase_host_state(const struct site *site);
