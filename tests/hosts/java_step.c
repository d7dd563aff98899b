/* The native method of Steps.java. */
#include "shapes.h"

void Java_Steps_step(void) {
    launch();
    cudaDeviceSynchronize();
}
