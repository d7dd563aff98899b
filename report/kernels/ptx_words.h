/* What the words of PTX mean. None of these needs its text to end in a NUL. */
#pragma once

#include "kernels/ptx.h"

/* Takes a word such as "ld.global.v2.f32". */
struct opcode ptx_opcode_of(const char *text, size_t length);

struct ptx_name ptx_name_of(const char *text, size_t length);

/* A floating-point number gives its bits. */
uint64_t ptx_number_of(const char *text);
