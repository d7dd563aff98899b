#include "engine/rule.h"

#include <strings.h>

#include "base/text.h"

const struct rule *rule_named(const struct rule *const rules[], const char *name) {
    const struct rule *const *rule = rules;
    while (*rule && strcasecmp((*rule)->name, name) != 0)
        rule++;
    return *rule;
}

const char *rule_unknown_message(const struct rule *const rules[], const char *name) {
    const char *nearest = "*";
    for (const struct rule *const *rule = rules; *rule; rule++)
        if (rule == rules || text_distance(name, (*rule)->name) < text_distance(name, nearest))
            nearest = (*rule)->name;
    return arena_format("unknown rule '%s'; did you mean '%s'?", name, nearest);
}
