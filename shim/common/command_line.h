/* Arguments may be keys and passwords, and people publish profiles and reports. So by default these
 * hold only what names the program. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { COMMAND_LINE_BYTES = 4096 };

/* `words` are `length` bytes of strings, back to back and followed by a NUL. Writes the program,
 * and its script or module, into a buffer of COMMAND_LINE_BYTES. */
void command_line_shorten(char *text, const char *words, size_t length);

/* Tells the command lines in one folder apart. It is keyed by the folder's identity on the disk,
 * which no copy has, so a guess at a password cannot be tested against it. */
uint32_t command_line_digest(const char *line, const char *folder);
