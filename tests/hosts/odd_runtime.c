/* A static "runtime" with one function whose first instruction cannot be moved. */
#include "host.h"

__asm__(".text\n"
        ".type cudaFree, @function\n"
        "cudaFree: lea cudaFree(%rip), %rax\n"
        "          mov $42, %eax\n"
        "          ret\n"
        ".size cudaFree, . - cudaFree");

int cudaDeviceSynchronize(void) {
    volatile int status = 43;
    return status;
}

int main(void) {
    printf("%d %d\n", cudaFree(NULL), cudaDeviceSynchronize());
    return 0;
}
