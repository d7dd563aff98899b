/* How frames are named. Like all phrases, these are plain text, for the caller to escape. */
#pragma once

#include "frames/trace.h"

/* forest.cu:41 in max_shared_memory(), or without lines: grow_tree() in forest */
const char *phrase_frame(const struct frame *frame);

/* The same with the path that a code host knows, whatever the working directory is. */
const char *phrase_frame_in_repository(const struct frame *frame);

/* Likewise without the function, where there is a line: forest.cu:41 */
const char *phrase_line(const struct frame *frame);
const char *phrase_line_in_repository(const struct frame *frame);

typedef const char *frame_namer(const struct frame *frame);

/* A frame's name in so many columns. A line is known by its end, so a long path loses its outer
 * folders. */
const char *phrase_fitted(const char *place, const struct frame *frame, size_t width);
