/* Launches kernels that nvcc has built, on the stand-in: by-name|by-stub SYMBOL MICROSECONDS X Y...
 * X and Y are the block's shape. A real driver names a kernel, and without one its stub does. */
#include <string.h>

#include "host.h"

void _Z9one_fieldP8particlei(void), _Z12chosen_statePKjPf(void), _Z9transposePKfPfii(void),
    _Z9backwardsPKdPdm(void);

/* Any other name stands for a kernel that was compiled at run time. */
static const void *handle_of(const char *symbol) {
    return strstr(symbol, "one_field")      ? (void *)_Z9one_fieldP8particlei
           : strstr(symbol, "chosen_state") ? (void *)_Z12chosen_statePKjPf
           : strstr(symbol, "transpose")    ? (void *)_Z9transposePKfPfii
           : strstr(symbol, "backwards")    ? (void *)_Z9backwardsPKdPdm
                                            : symbol;
}

static void launch(char **kernel, int is_named) {
    struct dimensions grid = {4096, 1, 1};
    struct dimensions block = {strtoul(kernel[2], NULL, 10), strtoul(kernel[3], NULL, 10), 1};
    standin_set_driver_kernel(is_named ? kernel[0] : NULL);
    standin_set_kernel_ns(strtoull(kernel[1], NULL, 10) * 1000);
    cudaLaunchKernel(handle_of(kernel[0]), grid, block, NULL, 0, NULL); // site: launch
    cudaDeviceSynchronize();
}

int main(int count, char **arguments) {
    for (int step = 0; step < 20; step++)
        for (char **kernel = arguments + 2; kernel + 4 <= arguments + count; kernel += 4)
            launch(kernel, strcmp(arguments[1], "by-name") == 0);
}
