#include "base/text_file.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/fail.h"
#include "base/text.h"

enum { MAX_BYTES = 16 << 20 };

/* PowerShell and Notepad's "Unicode" write this. */
static char *from_utf16(const char *bytes, size_t *size) {
    size_t room = 2 * *size;
    char *text = arena_allocate(room + 1), *end = text, *next = (char *)bytes;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (converter == (iconv_t)-1)
        return NULL;
    size_t result = iconv(converter, &next, size, &end, &room);
    iconv_close(converter);
    *size = (size_t)(end - text);
    return result == (size_t)-1 ? NULL : text;
}

char *text_file_decode(const char *bytes, size_t size) {
    static const char utf8_mark[] = "\xef\xbb\xbf";
    char *text = arena_copy(bytes, size);
    if (starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff"))
        text = from_utf16(text, &size);
    if (!text || strlen(text) != size)
        return NULL;
    while (starts_with(text, utf8_mark))
        text += strlen(utf8_mark);
    return text;
}

char *text_file_read(const char *path) {
    FILE *file = fopen(path, "re");
    char *bytes = malloc(MAX_BYTES + 1);
    size_t size = file && bytes ? fread(bytes, 1, MAX_BYTES + 1, file) : 0;
    if (!file || !bytes || ferror(file))
        fail("%s: %s", path, strerror(errno));
    fclose(file);
    char *text = size <= MAX_BYTES ? text_file_decode(bytes, size) : NULL;
    free(bytes);
    if (!text)
        fail("%s: %s", path, size > MAX_BYTES ? "larger than 16 MiB" : "not a text file");
    return text;
}
