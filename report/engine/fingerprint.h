/* Gives each finding a name that it keeps when lines move, the checkout moves, the optimiser
 * changes its mind or addresses are randomised. */
#pragma once

#include "engine/rule.h"

void fingerprints_assign(struct symbolizer *symbolizer, finding_list findings);
