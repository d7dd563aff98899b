/* Makes and writes JSON values, for the reports and for baselines. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/arena.h"

/* Valid UTF-8 whatever the input; null for NULL. */
json_t *json_text(const char *text);
json_t *json_count(uint64_t count);
json_t *json_text_list(string_list texts);

/* Writes a document and frees it. */
void json_write(FILE *file, json_t *document);
