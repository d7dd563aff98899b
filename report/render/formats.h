/* Finds an output format by its name, or by that of a file. */
#pragma once

#include "render/renderer.h"

const char *renderer_names(void);

/* Whether the name ends as the files of some format do. */
bool renderer_suits_name(const char *path);

/* NULL means text. Ends the command if there is no such format. */
renderer *renderer_named(const char *format);

/* Says so if text went to a file whose name suggests another format. `path` may be NULL, and `only`
 * is the one other format that the command has, or NULL if it has all. */
void renderer_hint_at_format(const char *path, renderer *only);
