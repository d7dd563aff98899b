/* What each launched graph holds, in each format. */
#pragma once

#include "analysis/graphs.h"
#include "base/json_values.h"
#include "render/output.h"

/* `limit` is that of the rows of one graph. Unless it is SIZE_MAX, only the first graph shows. */
void text_put_graphs(struct output *out, graph_total_list graphs, size_t limit);
void markdown_put_graphs(FILE *file, graph_total_list graphs, size_t limit,
                         const char *(*plain)(const char *));

json_t *json_graphs(graph_total_list graphs);
json_t *html_graphs(graph_total_list graphs);
