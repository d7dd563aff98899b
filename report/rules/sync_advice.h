/* How to do without a wait, in the terms of whoever makes it. */
#pragma once

#include "engine/finding.h"

const char *sync_advice(const struct finding *finding);

/* For a step's only wait at its line, which cannot be joined with others there. */
const char *lone_sync_advice(const struct finding *finding);
