/* A step of a small transformer. Its arguments are settings, as in steps=20 type=fp32. */
#include <stdbool.h>

#include "host.h"
#include "products.h"

static char **settings;
static int handle;
static void *stream;

static const char *word(const char *name, const char *otherwise) {
    size_t length = strlen(name);
    for (char **setting = settings; *setting; setting++)
        if (strncmp(*setting, name, length) == 0 && (*setting)[length] == '=')
            return *setting + length + 1;
    return otherwise;
}

static int number(const char *name, int otherwise) {
    return word(name, NULL) ? (int)strtol(word(name, NULL), NULL, 10) : otherwise;
}

static bool is(const char *name, const char *value) {
    return strcmp(word(name, ""), value) == 0;
}

static int type_of(const char *name) {
    return is(name, "fp32") || is(name, "tf32") || is(name, "pedantic") ? REAL_32F
           : is(name, "fp64")                                           ? REAL_64F
                                                                        : REAL_16BF;
}

/* These are macros, so that their calls are at the lines that use them. */
#define MULTIPLY(m, n, k, batch, setting)                                                          \
    REQUIRE(!cublasGemmStridedBatchedEx(&handle, 1, 0, m, n, k, NULL, (char *)NULL + offset,       \
                                        type_of(setting), k, 0, NULL, type_of(setting), k, 0,      \
                                        NULL, NULL, type_of(setting), m, 0, batch,                 \
                                        is(setting, "tf32")       ? COMPUTE_FAST_TF32              \
                                        : is(setting, "pedantic") ? COMPUTE_32F_PEDANTIC           \
                                                                  : COMPUTE_32F,                   \
                                        -1))
#define LAUNCH(name, ns)                                                                           \
    (standin_set_kernel_ns((uint64_t)(ns)),                                                        \
     cuLaunchKernel(standin_kernel(name), 4096, 1, 1, 256, 1, 1, 0, stream, NULL, NULL))

static int offset;

static NOINLINE void attend(int length) {
    enum { HEADS = 48, HEAD = 64 };
    double scores = (double)HEADS * length * length;
    if (!is("attention", "plain")) {
        LAUNCH("flash_fwd_kernel", scores / 1500);
        return;
    }
    MULTIPLY(length, length, HEAD, HEADS, "type"); // site: scores
    LAUNCH("masked_fill_kernel", scores / 700);
    LAUNCH("softmax_warp_forward", scores / 400); // site: softmax
    MULTIPLY(HEAD, length, length, HEADS, "type");
}

static NOINLINE void step(int length) {
    int tokens = 4 * length, width = number("width", 768), vocabulary = number("vocabulary", 50304);
    for (int layer = 0; layer < 2; layer++) {
        attend(length);
        MULTIPLY(4 * width, tokens, width, 1, "type"); // site: up
        LAUNCH("gelu_kernel", number("gelu_ns", 20000));
        MULTIPLY(width, tokens, 4 * width, 1, "type"); // site: down
    }
    MULTIPLY(vocabulary, tokens, width, 1, word("head", NULL) ? "head" : "type"); // site: head
    LAUNCH("log_softmax_kernel", 50000);
}

static int length_at(int index) {
    static unsigned seed;
    seed = index ? seed : (unsigned)number("seed", 1);
    int length = number("length", 1024), multiple = number("multiple", 1);
    length = is("lengths", "random")    ? length / 4 + rand_r(&seed) % length
             : is("lengths", "growing") ? length + 8 * index
                                        : length;
    return (length + multiple - 1) / multiple * multiple;
}

static void *captured(int length) {
    void *graph, *executable;
    REQUIRE(!cudaStreamBeginCapture(stream, 0));
    step(length);
    REQUIRE(!cudaStreamEndCapture(stream, &graph));
    REQUIRE(!cudaGraphInstantiateWithFlags(&executable, graph, 0));
    return executable;
}

int main(int count, char **arguments) {
    settings = arguments + (count > 0);
    offset = number("offset", 0);
    standin_set_slowness(number("slowness", 1));
    if (!is("device", "unknown"))
        standin_describe_device();
    REQUIRE(!cudaStreamCreate(&stream));
    standin_set_product_stream(stream);
    if (is("graph", "yes"))
        captured(64); /* It is never launched. */
    void *graph = is("graph", "yes") ? captured(length_at(0)) : NULL;
    for (int i = 0, steps = number("steps", 20); i < steps; i++) {
        if (graph)
            cudaGraphLaunch(graph, stream);
        else
            step(length_at(i));
        if (!is("wait", "no") && (!is("wait", "last") || i + 1 == steps))
            cudaStreamSynchronize(stream);
    }
    return 0;
}
