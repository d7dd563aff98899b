/* Compiles a kernel with the real NVRTC, or reads it, and runs it on the stand-in:
 * nvrtc|data|file|graph KERNEL MICROSECONDS FILE... */
#include "host.h"

int nvrtcGetCUBINSize(void *program, size_t *size);
int nvrtcGetCUBIN(void *program, char *cubin);

static char *contents(const char *path) {
    enum { ROOM = 4 << 20 };
    FILE *file = fopen(path, "rb");
    char *bytes = calloc(1, ROOM);
    REQUIRE(file && bytes && fread(bytes, 1, ROOM - 1, file));
    fclose(file);
    return bytes;
}

static char *compiled(const char *path) {
    /* Its cache needs the real driver. */
    const char *options[] = {"--gpu-architecture=sm_90", "-lineinfo", "--no-cache"};
    char *source = contents(path), *cubin;
    void *program;
    size_t size;
    REQUIRE(!nvrtcCreateProgram(&program, source, getenv("SOURCE_NAME"), 0, NULL, NULL));
    REQUIRE(!nvrtcCompileProgram(program, 3, options));
    REQUIRE(!nvrtcGetCUBINSize(program, &size) && (cubin = malloc(size)));
    REQUIRE(!nvrtcGetCUBIN(program, cubin));
    free(source);
    return cubin;
}

static void *loaded(const char *how, const char *path) {
    void *module;
    if (strcmp(how, "file") == 0) {
        REQUIRE(!cuModuleLoad(&module, path));
        return module;
    }
    char *image = strcmp(how, "nvrtc") == 0 ? compiled(path) : contents(path);
    REQUIRE(!cuModuleLoadData(&module, image));
    free(image);
    return module;
}

static NOINLINE void launch(void *kernel, void *stream) {
    REQUIRE(!cuLaunchKernel(kernel, 4096, 1, 1, 256, 1, 1, 0, stream, NULL, NULL)); // site: launch
}

int main(int count, char **arguments) {
    void *kernel = NULL, *stream, *graph, *executable = NULL;
    REQUIRE(count > 4 && !cudaStreamCreate(&stream));
    for (int i = 4; i < count; i++)
        REQUIRE(!cuModuleGetFunction(&kernel, loaded(arguments[1], arguments[i]), arguments[2]));
    standin_set_kernel_ns(strtoull(arguments[3], NULL, 10) * 1000);
    if (strcmp(arguments[1], "graph") == 0) {
        cudaStreamBeginCapture(stream, 0);
        launch(kernel, stream);
        cudaStreamEndCapture(stream, &graph);
        cudaGraphInstantiateWithFlags(&executable, graph, 0);
    }
    for (int step = 0; step < 20; step++) {
        if (executable)
            cudaGraphLaunch(executable, stream);
        else
            launch(kernel, stream);
        cudaStreamSynchronize(stream);
    }
    return 0;
}
