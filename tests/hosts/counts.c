/* Makes a known number of calls and prints all that it can observe. A program, or a plugin. */
#include <errno.h>

#include "host.h"

int plugin_main(void);

static NOINLINE int ask_properties(void) {
    properties_buffer properties;
    return GET_PROPERTIES(&properties, 0); // site: counts
}

int plugin_main(void) {
    int statuses = 0, version = 0, value;
    void *memory = NULL;
    char bytes[8] = {0};
    cudaGetDevice(&value); /* The first call sets errno as it looks for the driver. */
    errno = EDOM;
    for (int i = 0; i < 100; i++) // loop: counts
        statuses += ask_properties();
    for (int i = 0; i < 7; i++)
        statuses += cudaDeviceGetAttribute(&value, MULTIPROCESSOR_COUNT, 0);
    statuses += cudaMalloc(&memory, sizeof bytes);
    statuses += cudaMemcpy(memory, bytes, sizeof bytes, COPY_TO_DEVICE);
    statuses += cudaMemcpy_ptds(memory, bytes, sizeof bytes, COPY_TO_DEVICE);
    statuses += cudaFree(memory);
    statuses += cudaDeviceSynchronize();
    int first_error = cudaGetLastError(), second_error = cudaGetLastError(), kept_errno = errno;
    cudaRuntimeGetVersion(&version);
    printf("version %d statuses %d errors %d %d errno %d\n", version, statuses, first_error,
           second_error, kept_errno);
    return 7;
}

#ifndef PLUGIN
int main(void) {
    return plugin_main();
}
#endif
