/* Finds the statement around a line by reading the source. A loop is given by its line, or 0. */
#pragma once

#include "frames/source.h"

uint32_t python_loop_around(struct source *source, uint32_t line);

/* The loop around the one at that line. */
uint32_t python_loop_outside(struct source *source, uint32_t loop_line);

/* The name of the class that defines the method around the line; or NULL. */
const char *python_class_of_method(const struct source *source, uint32_t line);

/* For C and C++. It knows nothing of macros, so the machine code has the first word. */
uint32_t c_loop_around(struct source *source, uint32_t line);
bool c_line_begins_loop(const struct source *source, uint32_t line);
