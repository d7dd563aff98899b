/* Another preloaded tool, which wraps a function through RTLD_NEXT. */
#include <dlfcn.h>

#include "host.h"

int cudaDeviceSynchronize(void) {
    int (*next)(void) = (int (*)(void))dlsym(RTLD_NEXT, "cudaDeviceSynchronize");
    puts("interposed");
    return next();
}
