#include "rules/rules.h"

#define POINT_TO(name) &(name),
const struct rule *const rules[] = {RULES(POINT_TO) NULL};
