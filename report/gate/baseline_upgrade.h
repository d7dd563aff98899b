/* Turns a baseline of an earlier format into today's. No other code knows of formats. */
#pragma once

#include <jansson.h>

#include "gate/baseline.h"

/* The entries and the choice of steps have been read. Returns NULL, or what is wrong. */
const char *baseline_upgrade(struct baseline *baseline, int version, json_t *document);
