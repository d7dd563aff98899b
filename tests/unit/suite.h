/* Each file of unit tests defines one list. CUnit runs them. */
#pragma once

#include <CUnit/CUnit.h>

#define TEST(function)                                                                             \
    { #function, function }

/* With the file and line of the case, and both values where they differ. */
#define ASSERT_TEXT(actual, expected) assert_text(actual, expected, __FILE__, __LINE__)

void assert_text(const char *actual, const char *expected, const char *file, unsigned line);

extern CU_TestInfo shim_tests[], report_tests[], rule_tests[], analysis_tests[], kernel_tests[];
extern CU_TestInfo overview_tests[], stream_tests[], timeline_tests[], step_time_tests[];
extern CU_TestInfo line_tests[], sync_rule_tests[], idle_rule_tests[], busy_tests[],
    slowdown_tests[], true_time_tests[], host_tests[];
