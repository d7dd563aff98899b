/* cudaspy: runs programs under the shim, and reads what it recorded. */
#include <stdio.h>
#include <string.h>

#include "base/fail.h"
#include "cli/options.h"

/* clang-format off */
static const struct verb verbs[] = {
    {"run", "[-o DIR] [--cache] -- COMMAND...",
     "Run a process tree under the shim, and print one report on standard error.",
     TAKES_OUTPUT | TAKES_ALL | TAKES_CACHE | TAKES_COMMAND, verb_run},
    {"report", "[--format FORMAT] [-o FILE] [PROFILE...]",
     "Render profiles, or the latest run. Formats: text, json.",
     TAKES_OUTPUT | TAKES_FORMAT | TAKES_ALL, verb_report},
    {"explain", "[RULE]",
     "Say what a rule finds, why it costs, and how to fix it.",
     TAKES_FORMAT, verb_explain},
};
/* clang-format on */

static void print_help(void) {
    puts("cudaspy finds the CUDA calls that slow a program down.\n");
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        printf("  cudaspy %s %s\n      %s\n", verbs[i].name, verbs[i].usage, verbs[i].purpose);
    puts("\nA PROFILE is a *.cudaspy file, or a folder of them.");
}

int main(int count, char **arguments) {
    if (count < 2)
        fail("no command given; see 'cudaspy --help'");
    const char *name = arguments[1];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_help();
        return EXIT_PASSED;
    }
    if (strcmp(name, "--version") == 0) {
        puts("cudaspy " CUDASPY_VERSION);
        return EXIT_PASSED;
    }
    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        if (strcmp(name, verbs[i].name) == 0) {
            struct options options = options_parse(&verbs[i], count - 1, arguments + 1);
            return verbs[i].run(&options);
        }
    }
    fail("unknown command '%s'; see 'cudaspy --help'", name);
}
