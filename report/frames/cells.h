/* The text of Python code that is in no file, such as a notebook's cells. */
#pragma once

#include "base/index.h"

/* A struct source for each name that Python gave the code. Ends the command if the file is wrong.
 */
const struct index *cells_read(const char *path);

/* NULL if there is none. `cells` may be NULL. */
struct source *cells_find(const struct index *cells, const char *python_name);
