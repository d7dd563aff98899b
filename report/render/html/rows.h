/* One track of the page's picture, as a flat array of slices that name their labels by number. */
#pragma once

#include "render/html/data.h"
#include "render/slice_labels.h"

/* The pictures of all processes share their labels. */
struct picture_labels {
    struct labeller labeller;
    json_t *list;
    struct index numbers;
};

/* Its slices are cut to `span`, and timed from its start. If there are more than `most_slices`, the
 * short ones are bundled. */
json_t *html_row(struct picture_labels *labels, const struct track *track, struct span span,
                 size_t most_slices);
