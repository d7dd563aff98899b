/* For the real runtime without a device, where no allocation returns a pointer. */
#include "shapes.h"

int main(void) {
    void *kept[40] = {0}, *first = NULL, *second = NULL;
    REPEAT(40) {
        cudaFree(kept[i]);
        cudaMalloc(&kept[i], MIB);
    }
    REPEAT(40) {
        cudaMalloc(&first, KIB);  // site: first
        cudaMalloc(&second, KIB); // site: second
        cudaFree(second);
        cudaFree(first);
    }
    return 0;
}
