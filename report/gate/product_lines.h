/* The matrix products of a nest, line by line, as a baseline holds them. */
#pragma once

#include "gate/census.h"

/* The products of a line that are computed in one way. */
struct product_class {
    enum arithmetic type; /* as the arguments ask, so that it is the same on any device */
    bool is_odd;          /* They lack alignment. */
    double calls, flops;  /* after the warm-up */

    /* These are not stored. */
    site_list sites;
    const struct product *largest;
    double fixed_odd_flops; /* of those whose odd size does not follow the data */
};

struct product_line {
    struct loop_name place;
    const char *part;   /* the backward node, or the library's function beneath the line; or "" */
    const char *caller; /* the text of the user's line that has called this one; or "" */
    LIST(struct product_class *) classes;
    double spread;       /* the standard deviation of its FLOPs in a round */
    double start_flops;  /* of the calls that come only in the warm-up */
    bool grows, shrinks; /* as the run goes on */
    bool restarts;       /* Its sizes rise from points that the data sets anew, as prompts do. */

    LIST(struct product_share {
        const struct product *product;
        const struct census_call *call;
        double calls;
    })
    shares; /* not stored */
};

typedef LIST(struct product_line *) product_lines;

struct nest;

/* For a nest of a run whose lines are complete. */
product_lines product_lines_of(const struct nest *nest, struct symbolizer *symbolizer);

double product_line_flops(const struct product_line *line);

/* The line's class of that kind, which is added if it is new. */
struct product_class *product_line_class(struct product_line *line, enum arithmetic type,
                                         bool is_odd);
