/* The name of a loop or a line, as a baseline holds it. */
#pragma once

#include <jansson.h>

#include "steps/choice.h"

/* By file, function and text. */
int loop_name_order(const struct loop_name *one, const struct loop_name *other);

/* NULL gives null. */
json_t *loop_name_json(const struct loop_name *name);

/* Returns NULL, or what is wrong. */
const char *loop_name_parse(struct loop_name *name, json_t *object);
