/* The data that the HTML page draws. The page's scripts in page/ are its only reader. */
#pragma once

#include "analysis/step_times.h"
#include "base/json_values.h"
#include "base/text.h"
#include "render/call_tree.h"
#include "render/renderer.h"
#include "tables/table.h"

/* The page with its style and scripts in place, from page/embed.cmake. It ends with a zero. */
extern const unsigned char html_page[];

/* JSON would keep control characters, and those that reorder the text around them. */
static inline json_t *html_text(const char *text) {
    return json_text(text ? text_printable(text) : NULL);
}

/* What there is much of names its texts by their place in one list. */
struct html_texts {
    json_t *list;
    struct index numbers;
};

json_t *html_text_number(struct html_texts *texts, const char *text);
json_t *html_tables(struct html_texts *texts, table_list tables);

/* Each adds its part to `page`. */
void html_add_pictures(json_t *page, const struct report *report);
void html_add_findings(json_t *page, const struct report *report);
void html_add_views(json_t *page, const struct report *report);

/* The chart of a space over the run, and the stacks at its peak; null for no space. */
json_t *html_memory(struct call_tree *tree, const struct space *space);

/* The chart of step times; null for no steps. */
json_t *html_step_chart(const struct step_times *times);

/* Each adds a chart's counts to an API's object, from that API's sites. */
void html_add_histogram(json_t *api, site_list sites);

enum { HTML_TIME_SLOTS = 64 };

/* Where processes lie on a chart's time axis. */
struct time_axis {
    struct index starts; /* of uint64_t nanoseconds, by process */
    uint64_t span_ns;
};

/* Stretches in which none of the processes ran are left out, as they are from a report's span. */
struct time_axis html_time_axis(const struct run *run);
void html_add_timeline(json_t *api, site_list sites, const struct time_axis *axis);
