#include "base/json_values.h"

#include "base/fail.h"
#include "base/text.h"

json_t *json_text(const char *text) {
    json_t *exact = text ? json_string(text) : json_null();
    return exact ? exact : json_string(text_printable(text));
}

json_t *json_count(uint64_t count) {
    return json_integer(count < INT64_MAX ? (json_int_t)count : INT64_MAX);
}

json_t *json_text_list(string_list texts) {
    json_t *array = json_array();
    FOR_EACH (text, texts)
        json_array_append_new(array, json_text(text));
    return array;
}

void json_write(FILE *file, json_t *document) {
    if (!document || json_dumpf(document, file, JSON_INDENT(2) | JSON_REAL_PRECISION(6)) != 0)
        fail("out of memory");
    fputc('\n', file);
    json_decref(document);
}
