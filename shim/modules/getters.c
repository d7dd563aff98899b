#include "modules/getters.h"

#include <string.h>

#include "modules/modules.h"

static const char *const names[GETTER_COUNT] = {
    [GET_MATH_MODE] = "cublasGetMathMode",
    [GET_PRODUCT_ATTRIBUTE] = "cublasLtMatmulDescGetAttribute",
    [GET_LAYOUT_ATTRIBUTE] = "cublasLtMatrixLayoutGetAttribute",
    [GET_PTX_SIZE] = "nvrtcGetPTXSize",
    [GET_PTX] = "nvrtcGetPTX",
};

void getters_consider(struct getters *getters, const char *name, void *function) {
    for (size_t i = 0; (*name == 'c' || *name == 'n') && i < GETTER_COUNT; i++)
        if (strcmp(name, names[i]) == 0)
            getters->functions[i] = function;
}

const struct getters *getters_beside(const void *function) {
    struct module *module = module_at((uintptr_t)function);
    for (size_t i = 0; !module && i < module_count; i++)
        if ((uintptr_t)function - (uintptr_t)modules[i]->detours < modules[i]->detour_bytes)
            module = modules[i];
    for (size_t i = 0; module && i < GETTER_COUNT; i++)
        if (!module->getters.functions[i])
            module->getters.functions[i] = dynamic_address(&module->dynamic, names[i], NULL);
    return module ? &module->getters : NULL;
}
