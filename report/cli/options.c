#include "cli/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"

/* clang-format off */
static const struct option {
    const char *name, *short_name;
    const char *value_name; /* NULL for a switch */
    unsigned set;
    size_t field;
    const char *help;
} all_options[] = {
    {"--output", "-o", "PATH", TAKES_OUTPUT, offsetof(struct options, output),
     "where to write"},
    {"--format", NULL, "FORMAT", TAKES_FORMAT, offsetof(struct options, format),
     "the output format"},
    {"--all", NULL, NULL, TAKES_ALL, offsetof(struct options, shows_all),
     "show everything, not one screen"},
    {"--cache", NULL, NULL, TAKES_CACHE, offsetof(struct options, uses_cache),
     "answer repeated slow device queries from a cache"},
    {"--fail-on", NULL, "SEVERITY", TAKES_COMPARISON, offsetof(struct options, fail_on),
     "the least severity that fails: error, warning (default) or note"},
    {"--baseline", NULL, "FILE", TAKES_COMPARISON, offsetof(struct options, baseline),
     "fail only on findings that are new, or have grown, since this baseline"},
    {"--suppressions", NULL, "FILE", TAKES_SUPPRESSIONS, offsetof(struct options, suppressions),
     "leave out what this file's RULE:PATTERN lines match"},
    {"--allow-empty", NULL, NULL, TAKES_COMPARISON, offsetof(struct options, allows_empty),
     "pass although no CUDA call was seen"},
    {"--tolerance", NULL, "PERCENT", TAKES_TOLERANCE, offsetof(struct options, tolerance),
     "how far a count may grow (default 10)"},
    {"--quiet", NULL, NULL, TAKES_QUIET, offsetof(struct options, is_quiet),
     "print only the verdict, and only if the gate does not pass"},
};
/* clang-format on */

static _Noreturn void print_help(const struct verb *verb) {
    printf("usage: cudaspy %s %s\n\n%s\n\n", verb->name, verb->usage, verb->purpose);
    for (const struct option *option = all_options; option < all_options + COUNT_OF(all_options);
         option++)
        if (option->set & verb->takes)
            printf("  %-26s%s\n",
                   arena_format("%s%s%s %s", option->short_name ? option->short_name : "",
                                option->short_name ? ", " : "", option->name,
                                option->value_name ? option->value_name : ""),
                   option->help);
    exit(EXIT_PASSED);
}

static const struct option *find_option(const struct verb *verb, const char *name) {
    for (const struct option *option = all_options; option < all_options + COUNT_OF(all_options);
         option++)
        if (option->set & verb->takes &&
            (strcmp(option->name, name) == 0 ||
             (option->short_name && strcmp(option->short_name, name) == 0)))
            return option;
    fail("unknown option '%s'; see 'cudaspy %s --help'", name, verb->name);
}

/* Returns how many arguments it took. */
static int parse_option(const struct verb *verb, struct options *options, char **arguments) {
    const char *argument = arguments[0];
    if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0)
        print_help(verb);
    size_t length = argument[1] == '-' ? strcspn(argument, "=") : 2;
    const struct option *option = find_option(verb, arena_copy(argument, length));
    const char *attached = !argument[length] ? NULL : argument + length + (argument[1] == '-');
    char *field = (char *)options + option->field;
    if (!option->value_name) {
        if (attached)
            fail("%s takes no value", option->name);
        *(bool *)field = true;
        return 1;
    }
    const char *value = attached ? attached : arguments[1];
    if (!value || !*value || strcmp(value, "--") == 0)
        fail("%s needs a %s", arena_copy(argument, length), option->value_name);
    *(const char **)field = value;
    return attached ? 1 : 2;
}

struct options options_parse(const struct verb *verb, int count, char **arguments) {
    struct options options = {0};
    bool options_ended = false;
    for (int i = 1; i < count;) {
        if (!options_ended && strcmp(arguments[i], "--") == 0) {
            options_ended = true;
            i++;
        } else if (!options_ended && arguments[i][0] == '-' && arguments[i][1]) {
            i += parse_option(verb, &options, arguments + i);
        } else {
            LIST_ADD(options.operands, arguments[i++]);
            options_ended |= (verb->takes & TAKES_COMMAND) != 0;
        }
    }
    LIST_ADD(options.operands, NULL);
    options.operands.count--;
    return options;
}
