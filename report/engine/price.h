/* The one judge of what a finding saves, and of how grave it is. */
#pragma once

#include "engine/finding.h"

/* The share of the time from which an ordinary call is worth a note. */
static const double NOTABLE_SHARE = 0.02;

/* Whether it is large enough for an error. */
bool gain_is_costly(enum nature nature, struct gain gain);

/* A rule may call this again when it knows better. */
void finding_price(struct finding *finding, enum nature nature, struct gain gain);

/* Gives a finding that is worth far more than a graver one the same severity. */
void findings_level(finding_list findings);
