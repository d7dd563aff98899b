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

char *text_file_try_read(const char *path, const char **problem) {
    FILE *file = fopen(path, "re");
    char *bytes = malloc(MAX_BYTES + 1), *text = NULL;
    size_t size = file && bytes ? fread(bytes, 1, MAX_BYTES + 1, file) : 0;
    if (!file || !bytes || ferror(file))
        *problem = strerror(errno);
    else if (size > MAX_BYTES)
        *problem = "larger than 16 MiB";
    else if (!(text = text_file_decode(bytes, size)))
        *problem = "not a text file";
    if (file)
        fclose(file);
    free(bytes);
    return text;
}

char *text_file_read(const char *path) {
    const char *problem = NULL;
    char *text = text_file_try_read(path, &problem);
    if (!text)
        fail("%s: %s", path, problem);
    return text;
}
