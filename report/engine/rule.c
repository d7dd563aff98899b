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
    const struct rule *nearest = rules[0];
    for (const struct rule *const *rule = rules; *rule; rule++)
        if (text_distance(name, (*rule)->name) < text_distance(name, nearest->name))
            nearest = *rule;
    return arena_format("unknown rule '%s'; did you mean '%s'?", name, nearest->name);
}
