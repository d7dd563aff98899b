/* The nests in a baseline's file. */
#pragma once

#include <jansson.h>

#include "gate/nests.h"

/* Sets "loops", "outside_loops" and "products_outside_loops". */
void nests_put_json(json_t *document, struct nests nests);

/* These return NULL, or what is wrong. */
const char *measure_parse(size_t *measure, const char *name);
const char *nests_parse(struct nests *nests, json_t *document);
