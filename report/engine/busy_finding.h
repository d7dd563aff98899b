/* The helper for rules about work that keeps the GPU busy for longer than it must. */
#pragma once

#include "engine/rule.h"

/* The busy time of every process's usual steps. Time decides what these rules find, so there is
 * none for a baseline's candidates. */
charge_list busy_charges_of(const struct analysed_run *run);

/* Adds a `part` of a busy charge to an account of slow work. A fix would at best leave `left` of
 * that part's time. */
void slow_work_add(struct account *slow, const struct charge *busy, double part, double left);

/* For other work that the same fix may shorten by any amount. It only widens the bound. */
void slow_work_add_effect(struct account *slow, const struct charge *busy);

/* The share of the usual step that this work holds, in the process where that is largest. */
double slow_work_share(const struct analysed_run *run, charge_list slow);

/* It is at the line with most of the time, and lacks its headline and advice. It is a warning if
 * the fix may gain a tenth of a step, unless the work `may_be_meant`. NULL if it cannot gain a
 * twentieth. */
struct finding *busy_finding_of(const struct rule *rule, const struct analysed_run *run,
                                charge_list slow, bool may_be_meant);

/* "45% of a step" */
const char *busy_finding_share(const struct analysed_run *run, const struct finding *finding);

/* Puts this before the evidence that the finding has. */
void busy_finding_explain(struct finding *finding, const char *evidence);

/* False for a product that cuSOLVER or cuDNN makes for its own ends. */
bool matmul_is_callers_own(const struct analysed_run *run, const struct matmul *matmul);

/* Whether the user has written the kernel and chosen its launch. */
bool kernel_is_users(struct symbolizer *symbolizer, const struct site *launch);

/* The busy time of each of the user's kernels that holds a fifth of a step, and whose launches are
 * no mere moments. */
total_list heavy_user_kernels(const struct analysed_run *run);

/* Its name, for a headline. */
const char *busy_kernel_name(const struct analysed_run *run, const struct site *launch);
