/* Turns the flaws of kernels into findings, for the rules about them. */
#pragma once

#include "engine/inspection.h"
#include "engine/rule.h"

struct kernel_rule {
    const struct rule *rule;
    unsigned kinds; /* a bit for each enum flaw_kind */
    /* Sets the headline, the evidence and the advice. */
    void (*describe)(struct finding *finding, const struct flaw *flaw, const char *kernel);
    /* Whether a kernel's measured time leaves room for the flaw to matter. May be NULL. */
    bool (*fits_time)(const struct inspected_function *inspected, const struct flaw *flaw);
};

/* 0 without GPU time. */
static inline double inspected_ns_per_thread(const struct inspected_function *inspected) {
    return inspected->threads ? (double)inspected->gpu_ns / inspected->threads : 0;
}

/* One finding for each cause, whatever the architectures and the instances of a template. */
finding_list kernel_rule_apply(const struct kernel_rule *how, const struct analysed_run *run);
