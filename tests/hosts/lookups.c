/* Uses the loader in ways that a careless hook would break, and prints what it gets. */
#include <dlfcn.h>
#include <stdbool.h>

#include "host.h"

#pragma weak cudaMalloc

static const char *owner(const void *address) {
    Dl_info info;
    return address && dladdr(address, &info) ? strrchr(info.dli_fname, '/') : "none";
}

static void show(const char *what, void *found) {
    bool has_error = dlerror();
    printf("%s: %s, %s\n", what, owner(found), has_error ? "error" : "no error");
}

static void probe_absent(void) {
    show("weak", cudaMalloc);
    show("default", dlsym(RTLD_DEFAULT, "cudaMalloc"));
    show("next", dlsym(RTLD_NEXT, "cuInit"));
    show("self", dlsym(dlopen(NULL, RTLD_NOW), "cublasCreate_v2"));
    REQUIRE(dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL));
    show("local", dlsym(RTLD_DEFAULT, "cuInit"));
}

static void find_next(void) {
    show("next", dlsym(RTLD_NEXT, "puts"));
    show("missing", dlsym(RTLD_DEFAULT, "no_such_function"));
    show("runpath", dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuInit"));
}

static void keep_pending_error(void) {
    int (*initialise)(unsigned) =
        (int (*)(unsigned))dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuInit");
    REQUIRE(!dlopen("/no/such/library.so", RTLD_NOW));
    initialise(0);
    puts(dlerror());
}

static void use_driver(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    __typeof__(cuGetProcAddress) *old_find = dlsym(driver, "cuGetProcAddress");
    __typeof__(cuGetProcAddress_v2) *find = dlsym(driver, "cuGetProcAddress_v2");
    __typeof__(cuDeviceGetAttribute) *ask[3] = {dlsym(driver, "cuDeviceGetAttribute")};
    int result, value;
    REQUIRE(find("cuGetProcAddress", (void **)&find, 12000, 0, &result) == 0);
    REQUIRE(old_find("cuDeviceGetAttribute", (void **)&ask[1], 11000, 0) == 0);
    REQUIRE(find("cuDeviceGetAttribute", (void **)&ask[2], 12000, 0, &result) == 0);
    REQUIRE(ask[0] == ask[1] && ask[1] == ask[2]);
    for (int i = 0; i < 3; i++)
        REQUIRE(ask[i](&value, MULTIPROCESSOR_COUNT, 0) == 0 && value == STANDIN_MULTIPROCESSORS);
    void *nothing = driver;
    REQUIRE(find("", &nothing, 12000, 0, &result) != 0 && !nothing && result);
    REQUIRE(find("cuMemAllocNext", &nothing, 12000, 0, &result) != 0 && !nothing);
}

int main(int count, char **arguments) {
    static const struct scenario scenarios[] = {{"absent", probe_absent},
                                                {"next", find_next},
                                                {"pending", keep_pending_error},
                                                {"driver", use_driver},
                                                {0}};
    return count == 2 ? run_scenario(scenarios, arguments[1]) : 2;
}
