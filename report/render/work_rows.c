#include "render/work_rows.h"

#include "base/text.h"
#include "render/phrases.h"

static bool has_samples(kernel_total_list totals) {
    FOR_EACH (total, totals)
        if (total->gpu_samples)
            return true;
    return false;
}

struct work_rows work_rows_of(kernel_total_list kernels, kernel_total_list other_work) {
    struct work_rows work = {.has_gpu_time = has_samples(kernels) || has_samples(other_work)};
    size_t kernel = 0, other = work.has_gpu_time ? 0 : other_work.count;
    while (kernel < kernels.count || other < other_work.count) {
        bool is_kernel = other == other_work.count ||
                         (kernel < kernels.count &&
                          kernels.items[kernel]->gpu_ns >= other_work.items[other]->gpu_ns);
        LIST_ADD(work.rows, is_kernel ? kernels.items[kernel++] : other_work.items[other++]);
    }
    return work;
}

const char *work_row_gpu_time(const struct kernel_total *row) {
    return row->gpu_samples ? text_duration(row->gpu_ns) : "-";
}

const char *work_row_grid(const struct kernel_total *row) {
    if (!row->has_shape)
        return "-";
    return arena_format("%s%s", row->least_blocks < row->most_blocks ? "up to " : "",
                        phrase_dimensions(row->shape.grid));
}

const char *work_row_block(const struct kernel_total *row) {
    return row->has_shape ? phrase_dimensions(row->shape.block) : "-";
}

const char *work_row_origin(struct symbolizer *symbolizer, const struct kernel_total *row,
                            const char *(*name)(const struct frame *)) {
    struct work_origin origin = work_origin_of(symbolizer, row);
    const char *text = origin.trace ? name(trace_location(origin.trace)) : "-";
    if (origin.other_lines)
        text = arena_format("%s and %s", text, text_amount(origin.other_lines, "other line"));
    return row->in_graphs
               ? arena_format("%s; %s in graphs, and not timed", text,
                              row->in_graphs == row->launches ? "all" : text_count(row->in_graphs))
               : text;
}
