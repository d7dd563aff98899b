/* Loads plugins and runs them: loader now|lazy[,global][,deep][,close] PLUGIN... */
#include <dlfcn.h>

#include "host.h"

int main(int count, char **arguments) {
    const char *how = arguments[1];
    int flags = (strstr(how, "lazy") ? RTLD_LAZY : RTLD_NOW) |
                (strstr(how, "global") ? RTLD_GLOBAL : 0) |
                (strstr(how, "deep") ? RTLD_DEEPBIND : 0);
    for (int i = 2; i < count; i++) {
        void *plugin = dlopen(arguments[i], flags);
        REQUIRE(plugin && !dlerror());
        int (*plugin_main)(void) = (int (*)(void))dlsym(plugin, "plugin_main");
        REQUIRE(plugin_main);
        plugin_main();
        if (strstr(how, "close"))
            REQUIRE(dlclose(plugin) == 0);
    }
    return 0;
}
