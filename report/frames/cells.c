#include "frames/cells.h"

#include <jansson.h>

#include "base/fail.h"
#include "base/text_file.h"
#include "frames/source.h"

const struct index *cells_read(const char *path) {
    json_error_t error;
    json_t *document = json_loads(text_file_read(path), 0, &error), *cell;
    if (!json_is_object(document))
        fail("%s: %s", path, document ? "an object of cells was expected" : error.text);
    struct index *cells = NEW(struct index);
    const char *python_name, *name, *text;
    json_object_foreach(document, python_name, cell) {
        if (json_unpack_ex(cell, &error, 0, "{ss ss}", "name", &name, "text", &text) != 0)
            fail("%s: %s", path, error.text);
        struct source *source = index_put(cells, hash_text(0, python_name), NEW(struct source));
        *source = (struct source){arena_string(name), .text = arena_string(text)};
    }
    json_decref(document);
    return cells;
}

struct source *cells_find(const struct index *cells, const char *python_name) {
    return cells ? index_get(cells, hash_text(0, python_name)) : NULL;
}
