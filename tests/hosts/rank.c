/* Takes as many steps, of as many launches and one sync, as its arguments say. */
#include "shapes.h"

int main(int count, char **arguments) {
    REQUIRE(count >= 3);
    standin_set_slowness(0);
    standin_set_kernel_ns(0);
    for (long step = strtol(arguments[1], NULL, 10); step; step--) {
        for (long left = strtol(arguments[2], NULL, 10); left; left--)
            launch_blocks(1000 + (unsigned)left % 8);
        cudaDeviceSynchronize();
    }
    return 0;
}
