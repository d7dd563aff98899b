/* Turns the sites that share a cause into a finding. */
#pragma once

#include "rules/rule.h"

struct finding *summarise(const struct rule *rule, site_list sites);

/* Only the rule, the sites, the lead and the totals. */
struct finding *outline(const struct rule *rule, site_list sites);

/* The site itself, unless its memory is freed by emptying a framework's cache. The line that does
 * that is the cause, and not the many that must then allocate again. */
struct site *blamed_site(const struct site *site);
