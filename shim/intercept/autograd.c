#include "intercept/autograd.h"

#include <string.h>

#include "stack/backward_pass.h"

static const char EXECUTE[] =
    "_ZN5torch8autograd6Engine7executeERKSt6vectorINS0_4EdgeESaIS3_EERKS2_"
    "IN2at6TensorESaIS9_EEbbbS7_";

void *autograd_execute;

bool autograd_is_execute(const char *name) {
    return strcmp(name, EXECUTE) == 0;
}

bool autograd_attach(void *execute) {
    const struct module *engine = module_at((uintptr_t)execute);
    if (!autograd_execute && engine && backward_pass_find_threads(engine))
        autograd_execute = execute;
    return execute && execute == autograd_execute;
}

void autograd_forget(const struct module *module) {
    if ((uintptr_t)autograd_execute - module->start < module->end - module->start) {
        backward_pass_find_threads(NULL);
        autograd_execute = NULL;
    }
}
