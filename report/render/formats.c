#include "render/formats.h"

#include <fnmatch.h>
#include <strings.h>

#include "base/fail.h"
#include "base/text.h"

static const struct {
    const char *name;
    renderer *render;
    const char *file_names; /* a pattern for those that suggest it */
} formats[] = {
    {"text", render_text, "*.@(txt|log)"},
    {"markdown", render_markdown, "*.@(md|markdown)"},
    {"sarif", render_sarif, "*.sarif?(.json)"},
    {"junit", render_junit, "*.xml"},
    {"github", render_github, ""},
    {"json", render_json, "*.json"},
    {"html", render_html, "*.htm?(l)"},
    {"folded", render_folded, "*.folded"},
    {"perfetto", render_perfetto, "*.@(pftrace|perfetto?(-trace))"},
    {"pprof", render_pprof, "*.@(pprof|pb.gz)"},
};

const char *renderer_names(void) {
    const char *names = NULL;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        names = text_join(names, ", ", formats[i].name);
    return names;
}

renderer *renderer_named(const char *format) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(formats[i].name, format ? format : "text") == 0)
            return formats[i].render;
    fail("unknown format '%s'; the formats are %s", format, renderer_names());
}

static bool suggests(const char *path, size_t format) {
    return fnmatch(formats[format].file_names, path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

bool renderer_suits_name(const char *path) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (suggests(path, i))
            return true;
    return false;
}

void renderer_hint_at_format(const char *path, renderer *only) {
    for (size_t i = 0; path && i < COUNT_OF(formats); i++) {
        if ((only ? formats[i].render == only : formats[i].render != render_text) &&
            suggests(path, i)) {
            complain("%s holds plain text; did you mean to add --format %s?", path,
                     formats[i].name);
            return;
        }
    }
}
