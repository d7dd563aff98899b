/* Text of any length from a descriptor, a line at a time, in constant memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct input {
    int file;
    uint64_t deadline_ns; /* on the monotonic clock; 0 for none */
    char *buffer, *next, *end;
    char *line; /* the current one, without its line break; NULL at the end */
    uint64_t line_number, bytes;
    bool has_ended, is_late;
    const char *problem; /* the first thing that was wrong with the text */
};

/* Reads the first line too. */
struct input *input_open(int file, uint64_t deadline_ns);

/* Moves to the next line, and returns it. A very long one comes in pieces. */
char *input_advance(struct input *input);

/* Ends the input. `problem` must be a constant. */
void input_refuse(struct input *input, const char *problem);
