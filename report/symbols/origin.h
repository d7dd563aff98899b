/* Whose code a frame is, judged by its names and paths. */
#pragma once

#include "symbols/trace.h"

enum origin origin_of(const struct frame *frame, bool has_python_frames);

bool origin_is_nvidia_library(const struct binary *binary);

/* The name by which a Python file is imported, as far as its path tells. */
const char *origin_python_module(const char *file);
