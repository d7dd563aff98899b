/* Numbers that the assembly and the C code share. */
#pragma once

#define THUNK_COUNT 8192
#define THUNK_BYTES 16
