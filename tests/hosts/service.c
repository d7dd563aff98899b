/* A program with one accepted mistake, for the gate's tests to edit: service STEPS [KERNEL_US] */
#include "shapes.h"

static void serve(long steps) {
    properties_buffer properties, more;
    (void)more;
    for (long step = 0; step < steps; step++) {
        /* a new call goes here */
        cudaGetDeviceProperties(&properties, 0);
    }
    for (long step = 0; step < steps; step++) {
        launch();
        cudaDeviceSynchronize();
    }
}

int main(int count, char **arguments) {
    long steps = strtol(arguments[1], NULL, 10);
    standin_set_kernel_ns(count > 2 ? strtoul(arguments[2], NULL, 10) * US : 0);
    serve(steps);
    printf("served %ld\n", steps);
    return 0;
}
