/* Builders for the JSON that several formats share. */
#pragma once

#include <jansson.h>

#include "render/render.h"

/* Valid UTF-8 whatever the input; null for NULL. */
json_t *json_text(const char *text);
json_t *json_count(uint64_t count);
json_t *json_text_list(string_list texts);

/* The document of `--format json`. */
json_t *json_report(const struct report *report);

/* Its "apis", in the order of the run's. */
json_t *json_apis(const struct run *run);

/* Writes a document and frees it. */
void json_write(struct output *out, json_t *document);
