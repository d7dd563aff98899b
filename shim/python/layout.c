#include "python/layout.h"

#include <stdlib.h>
#include <string.h>

#include "python/versions.h"

int python_known_version(const char *version) {
    if (strncmp(version, "3.", 2) != 0)
        return 0;
    char *rest;
    long minor = strtol(version + 2, &rest, 10);
    rest += strspn(rest, ".0123456789");
    if (*rest == 'a' || *rest == 'b') /* Layouts settle with the release candidates. */
        return 0;
    return minor >= PYTHON_OLDEST && minor <= PYTHON_NEWEST ? (int)minor : 0;
}

const struct python_layout *python_layout_of(int minor, bool is_free_threaded) {
    const struct python_layout *layout =
        &(is_free_threaded ? free_threaded_versions : python_versions)[minor];
    return layout->code_file ? layout : NULL;
}
