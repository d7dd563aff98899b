#include "intercept/autograd.h"

#include <string.h>

#include "stack/backward_pass.h"

static const char EXECUTE[] =
    "_ZN5torch8autograd6Engine7executeERKSt6vectorINS0_4EdgeESaIS3_EERKS2_"
    "IN2at6TensorESaIS9_EEbbbS7_";

void *autograd_execute;

/* PyTorch 2.16 has one more bool at the end. */
bool autograd_is_execute(const char *name) {
    size_t length = sizeof EXECUTE - 1;
    return strncmp(name, EXECUTE, length) == 0 &&
           (!name[length] || strcmp(name + length, "b") == 0);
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
