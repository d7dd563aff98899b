/* Inspects the kernels that hold most of a run's GPU time, within a second. */
#pragma once

#include "analysis/ledger.h"
#include "engine/inspection.h"

/* It reads the run's binaries, and starts cuobjdump. */
struct inspection *inspect_run(const struct run *run, const struct ledger *ledger);
