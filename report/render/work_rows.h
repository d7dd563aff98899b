/* The rows of the kernel table. */
#pragma once

#include "analysis/kernels.h"

struct work_rows {
    kernel_total_list rows;
    bool has_gpu_time;
};

/* With GPU time, both lists merged by it. Without, the kernels alone. */
struct work_rows work_rows_of(kernel_total_list kernels, kernel_total_list other_work);

/* Each is "-" where the row has none. */
const char *work_row_gpu_time(const struct kernel_total *row);
const char *work_row_grid(const struct kernel_total *row); /* up to 64x2 */
const char *work_row_block(const struct kernel_total *row);

/* "train.py:41 and 2 other lines; 150 in graphs, and not timed" */
const char *work_row_origin(struct symbolizer *symbolizer, const struct kernel_total *row,
                            const char *(*name)(const struct frame *));
