#include "render/region_tables.h"

#include "base/text.h"
#include "render/terminal.h"

static const char *const kind_names[COUNT_KINDS] = {COUNT_KIND_NAMES};

static json_t *json_by_kind(const uint64_t counts[COUNT_KINDS]) {
    json_t *object = json_object();
    for (size_t kind = 0; kind < COUNT_KINDS; kind++)
        json_object_set_new(object, kind_names[kind], json_count(counts[kind]));
    return object;
}

json_t *json_regions(region_total_list regions) {
    json_t *array = json_array();
    /* clang-format off */
    FOR_EACH (region, regions)
        json_array_append_new(array, json_pack("{so so so so so}",
            "name", json_text(region->name),
            "entries", json_count(region->entries),
            "total_ns", json_count(region->total_ns),
            "counts", json_by_kind(region->counts),
            "most", json_by_kind(region->most)));
    /* clang-format on */
    return array;
}

void text_put_regions(struct output *out, region_total_list regions, size_t limit) {
    enum { FIRST_KIND = 3 };
    static const int widths[] = {33, 10, 9, 7, 6, 6, 6, 6, 7, 0};
    if (!regions.count || !limit)
        return;
    const char *cells[COUNT_OF(widths)] = {
        regions.count > limit
            ? arena_format("region (%zu of %zu; most per entry)", limit, regions.count)
            : "region (most per entry)",
        "entries", "total", COUNT_KIND_NAMES};
    terminal_row(out, STYLE_DIM, widths, cells);
    for (size_t i = 0; i < regions.count && i < limit; i++) {
        const struct region_total *region = regions.items[i];
        cells[0] = text_shorten(text_printable(region->name), terminal_first_width(out, widths));
        cells[1] = text_count(region->entries);
        cells[2] = text_duration(region->total_ns);
        for (size_t kind = 0; kind < COUNT_KINDS; kind++)
            cells[FIRST_KIND + kind] = text_count(region->most[kind]);
        terminal_row(out, STYLE_PLAIN, widths, cells);
    }
}

void markdown_put_regions(FILE *file, region_total_list regions, size_t limit,
                          const char *(*plain)(const char *)) {
    if (!regions.count)
        return;
    fputs("\n### Regions, with the most calls in one entry\n\n| region | entries | total |", file);
    for (size_t kind = 0; kind < COUNT_KINDS; kind++)
        fprintf(file, " %s |", kind_names[kind]);
    fputs("\n|---|--:|--:|", file);
    for (size_t kind = 0; kind < COUNT_KINDS; kind++)
        fputs("--:|", file);
    for (size_t i = 0; i < regions.count && i < limit; i++) {
        const struct region_total *region = regions.items[i];
        fprintf(file, "\n| %s | %s | %s |", plain(region->name), text_count(region->entries),
                text_duration(region->total_ns));
        for (size_t kind = 0; kind < COUNT_KINDS; kind++)
            fprintf(file, " %s |", text_count(region->most[kind]));
    }
    fputc('\n', file);
}
