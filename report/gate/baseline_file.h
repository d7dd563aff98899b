/* Reads and writes baselines. */
#pragma once

#include <jansson.h>

#include "gate/baseline.h"

/* Returns NULL, or what is wrong. */
const char *baseline_parse(struct baseline *baseline, const char *text);

/* Ends the command if the file is unreadable or wrong. */
struct baseline *baseline_read(const char *path);

/* A baseline that is written anew keeps the tolerance that its team chose. The default, if the file
 * holds no valid one. */
double baseline_kept_tolerance_percent(const char *path);

json_t *baseline_json(const struct baseline *baseline);
json_t *baseline_entries_json(baseline_entries entries);
