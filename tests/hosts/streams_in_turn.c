/* Launches from one instruction, on streams of every kind, on two devices and into a capture. */
#include "shapes.h"

enum { BLOCKING, NON_BLOCKING, LEGACY, PER_THREAD, STREAMS };

static NOINLINE void launch_thrice(void *stream) {
    REPEAT(3)
    REQUIRE(cudaLaunchKernel(some_kernel, (struct dimensions){500 + (unsigned)i, 1, 1},
                             (struct dimensions){32, 1, 1}, NULL, 0, stream) == 0);
}

int main(void) {
    void *streams[STREAMS] = {[PER_THREAD] = (void *)2}, *graph;
    cudaStreamCreate(&streams[BLOCKING]);
    cudaStreamCreateWithFlags(&streams[NON_BLOCKING], 1);
    for (int round = 0; round < 10; round++) {
        for (int stream = 0; stream < STREAMS; stream++) {
            launch_thrice(streams[stream]);
            if (stream >= LEGACY)
                cudaSetDevice(1);
            else
                cudaStreamBeginCapture(streams[stream], 0);
            launch_thrice(streams[stream]);
            if (stream >= LEGACY)
                cudaSetDevice(0);
            else
                cudaStreamEndCapture(streams[stream], &graph);
        }
    }
    return 0;
}
