/* Turns the sites that share a cause into a finding. */
#pragma once

#include "engine/site_rule.h"

struct finding *site_finding_of(const struct site_rule *how, const struct analysed_run *run,
                                site_list sites);
