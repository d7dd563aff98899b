/* The nests in a baseline's file. */
#pragma once

#include <jansson.h>

#include "gate/nests.h"

/* Null for NULL. */
json_t *loop_name_json(const struct loop_name *name);

/* Sets "loops" and "outside_loops". */
void nests_put_json(json_t *document, struct nests nests);

/* These return NULL, or what is wrong. */
const char *loop_name_parse(struct loop_name *name, json_t *object);
const char *measure_parse(size_t *measure, const char *name);
const char *nests_parse(struct nests *nests, json_t *document);
