/* As a plugin, it needs CUDA and does not link it. As a program, it opens the plugin and then the
 * other libraries that it is given: optional now|lazy PLUGIN [LIBRARY...] */
#include <dlfcn.h>

#include "host.h"

#ifdef PLUGIN
int plugin_main(void);
int plugin_main(void) {
    int failures = 0;
    for (int i = 0; i < 5; i++)
        failures += cudaDeviceSynchronize() != 0;
    return failures;
}
#else
int main(int count, char **arguments) {
    REQUIRE(count >= 3);
    void *plugin = dlopen(arguments[2], strcmp(arguments[1], "lazy") == 0 ? RTLD_LAZY : RTLD_NOW);
    if (!plugin) {
        printf("on the CPU: %s\n", dlerror());
        return 0;
    }
    for (int i = 3; i < count; i++)
        REQUIRE(dlopen(arguments[i], RTLD_NOW | RTLD_GLOBAL));
    printf("%d failures\n", ((int (*)(void))dlsym(plugin, "plugin_main"))());
    return 0;
}
#endif
