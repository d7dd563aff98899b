/* Keeps names, paths and command lines plain in formats that give some characters a meaning. */
#pragma once

/* Makes `text` printable, and writes each of the `special` characters by a printf format that takes
 * its code, such as "&#%d;". */
const char *escape(const char *text, const char *special, const char *format);

const char *escape_xml(const char *text);
