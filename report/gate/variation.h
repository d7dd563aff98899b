/* How the count of each line varies from round to round, for a new baseline. */
#pragma once

#include "gate/nests.h"

/* Gives each line its start, spread, burst, drift and unit. */
void variation_settle(struct nest *nest);
