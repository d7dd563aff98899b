/* Products whose sizes or types follow the data: varied_products SCENARIO, with settings in
 * variables. */
#include <math.h>

#include "host.h"
#include "products.h"

static int handle, steps, width;

static int setting(const char *name, int otherwise) {
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

static NOINLINE void linear(int type, int rows) {
    REQUIRE(!cublasGemmStridedBatchedEx(&handle, 0, 0, width, width, rows, NULL, NULL, type, width,
                                        0, NULL, type, rows, 0, NULL, NULL, type, width, 0, 1,
                                        COMPUTE_32F, -1));
}

#define PREPARE()                                                                                  \
    (cudaStreamSynchronize(NULL),                                                                  \
     cuLaunchKernel(standin_kernel("prepare"), 64, 1, 1, 256, 1, 1, 0, NULL, NULL, NULL))

static void last_batch(void) {
    for (int step = 0; step < steps; step++) {
        PREPARE();
        linear(REAL_16BF, step % 10 == 9 ? setting("LAST", 64) : 256);
    }
}

static void evaluation(void) {
    for (int step = 0; step < steps; step++) {
        PREPARE();
        linear(REAL_16BF, 256); // site: training
        if (step % setting("EVERY", 100) == 0)
            linear(REAL_32F, 8192);
    }
}

static void requests(void) {
    for (int step = 0, length = 0; step < steps; step++) {
        PREPARE();
        length = step % 25 ? length + 1 : 20 + (int)(lrand48() % 500);
        linear(REAL_16BF, length);
    }
}

static void long_tail(void) {
    for (int step = 0; step < steps; step++) {
        PREPARE();
        double normal = sqrt(-2 * log(drand48())) * cos(2 * M_PI * drand48());
        linear(REAL_16BF, 8 * (1 + (int)fmin(1e5, 16 * exp(2.4 * normal))));
    }
}

static void sorted(void) {
    for (int step = 0; step < steps; step++) {
        PREPARE();
        linear(REAL_16BF, 8 + (int)(512 * pow(0.97, step)));
    }
}

static void mixture(void) {
    for (int step = 0; step < steps; step++) {
        PREPARE();
        int is_rare = drand48() < 0.15;
        linear(is_rare ? REAL_32F : REAL_16BF, is_rare ? 1024 : 128); // site: mixture
    }
}

int main(int count, char **words) {
    static const struct scenario scenarios[] = {{"last_batch", last_batch},
                                                {"evaluation", evaluation},
                                                {"requests", requests},
                                                {"long_tail", long_tail},
                                                {"sorted", sorted},
                                                {"mixture", mixture},
                                                {0}};
    REQUIRE(count == 2);
    standin_describe_device();
    standin_set_slowness(0);
    srand48(setting("SEED", 1));
    steps = setting("STEPS", 50), width = setting("WIDTH", 1024);
    return run_scenario(scenarios, words[1]);
}
