/* The products of a nest in a baseline's file. */
#pragma once

#include <jansson.h>

#include "gate/product_lines.h"

json_t *product_lines_json(product_lines lines);

/* `array` is NULL for none. Returns NULL, or what is wrong. */
const char *product_lines_parse(product_lines *lines, json_t *array);
