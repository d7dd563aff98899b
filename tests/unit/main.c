/* unit_tests SUITE */
#include <CUnit/Basic.h>
#include <stdio.h>
#include <string.h>

#include "suite.h"

void assert_text(const char *actual, const char *expected, const char *file, unsigned line) {
    int is_equal = actual && strcmp(actual, expected) == 0;
    if (!is_equal)
        printf("got '%s', expected '%s'\n", actual ? actual : "(null)", expected);
    CU_assertImplementation(is_equal, line, expected, file, "", CU_FALSE);
}

int main(int count, char **arguments) {
    CU_SuiteInfo suites[] = {{.pName = "shim", .pTests = shim_tests},
                             {.pName = "report", .pTests = report_tests},
                             {.pName = "rules", .pTests = rule_tests},
                             {.pName = "analysis", .pTests = analysis_tests},
                             {.pName = "kernels", .pTests = kernel_tests},
                             {.pName = "lines", .pTests = line_tests},
                             {.pName = "overview", .pTests = overview_tests},
                             {.pName = "streams", .pTests = stream_tests},
                             {.pName = "timeline", .pTests = timeline_tests},
                             {.pName = "step_times", .pTests = step_time_tests},
                             {.pName = "sync_rules", .pTests = sync_rule_tests},
                             {.pName = "idle_rules", .pTests = idle_rule_tests},
                             {.pName = "busy", .pTests = busy_tests},
                             {.pName = "slowdown", .pTests = slowdown_tests},
                             {.pName = "true_times", .pTests = true_time_tests},
                             {.pName = "host", .pTests = host_tests},
                             CU_SUITE_INFO_NULL};
    if (count != 2 || CU_initialize_registry() != CUE_SUCCESS ||
        CU_register_suites(suites) != CUE_SUCCESS)
        return 2;
    CU_basic_set_mode(CU_BRM_VERBOSE);
    int failed = CU_basic_run_suite(CU_get_suite(arguments[1])) != CUE_SUCCESS ||
                 CU_get_number_of_failures();
    CU_cleanup_registry();
    return failed;
}
