/* The times in a baseline's file. */
#pragma once

#include <jansson.h>

#include "gate/times.h"

json_t *times_json(const struct times *times);

/* Returns NULL, or what is wrong. */
const char *times_parse(struct times *times, json_t *object);
