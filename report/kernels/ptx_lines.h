/* The source positions that .loc gives to the instructions of one function. */
#pragma once

#include "base/index.h"
#include "kernels/ptx.h"

/* All zeroes is a new one. */
struct ptx_lines {
    struct index latest; /* by file, line and column */
    struct index known;  /* by all that is in a position */
};

/* Takes the rest of the line after ".loc". Returns its position, or 0 if it names no line. */
uint32_t ptx_lines_read(struct ptx_lines *lines, struct ptx_function *function, const char *text);

/* Code that the compiler has moved or merged has no line. It gets that of the code which follows,
 * where its result is most often used. */
void ptx_lines_fill_gaps(struct ptx_function *function);
