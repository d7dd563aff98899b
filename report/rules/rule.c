#include "rules/rule.h"

#include <strings.h>

#include "base/text.h"

#define RULES(X)                                                                                   \
    X(device_properties_in_loop)                                                                   \
    X(slow_attribute_in_loop)                                                                      \
    X(slow_query_in_loop)                                                                          \
    X(allocation_churn)                                                                            \
    X(pinned_memory_churn)                                                                         \
    X(pool_release)                                                                                \
    X(object_churn)                                                                                \
    X(sync_in_loop)                                                                                \
    X(small_copies_in_loop)                                                                        \
    X(pageable_async_copy)                                                                         \
    X(underfilled_grid)                                                                            \
    X(repeated_slow_call)

#define DECLARE(name) extern const struct rule name;
#define POINT_TO(name) &(name),

RULES(DECLARE)

const struct rule *const rules[] = {RULES(POINT_TO) NULL};

const struct rule *rule_named(const char *name) {
    const struct rule *const *rule = rules;
    while (*rule && strcasecmp((*rule)->name, name) != 0)
        rule++;
    return *rule;
}

const char *rule_unknown_message(const char *name) {
    const struct rule *nearest = &device_properties_in_loop;
    for (const struct rule *const *rule = rules; *rule; rule++)
        if (text_distance(name, (*rule)->name) < text_distance(name, nearest->name))
            nearest = *rule;
    return arena_format("unknown rule '%s'; did you mean '%s'?", name, nearest->name);
}
