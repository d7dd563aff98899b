#include "record/cupti.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/lock.h"
#include "common/files.h"
#include "env/config.h"
#include "env/libc.h"
#include "modules/modules.h"

enum { MOST_FOLDERS = 4, MOST_LIBRARIES = 16 };

static const char *const file_names[] = {"libcupti.so.13", "libcupti.so.12", NULL};

/* The search is made once, and the stack of the host's thread may be small. */
static struct search {
    bool (*is_wanted)(const struct cupti *cupti);
    bool is_over;
    void *tried[MOST_LIBRARIES];
    char folders[MOST_FOLDERS][PATH_MAX], path[PATH_MAX];
    size_t tried_count, folder_count;
} search;

static void offer(const char *path, int flags) {
    static const char *const names[] = {"cuptiSubscribe",
                                        "cuptiUnsubscribe",
                                        "cuptiGetCallbackName",
                                        "cuptiEnableCallback",
                                        "cuptiActivityRegisterTimestampCallback",
                                        "cuptiActivityRegisterCallbacks",
                                        "cuptiActivityEnable",
                                        "cuptiActivityDisable",
                                        "cuptiActivityFlushAll",
                                        "cuptiActivityGetNextRecord"};
    _Static_assert(sizeof names == offsetof(struct cupti, library), "one name for each function");
    void *library = search.is_over || search.tried_count == MOST_LIBRARIES
                        ? NULL
                        : dlopen(path, RTLD_LAZY | RTLD_LOCAL | flags);
    for (size_t i = 0; i < search.tried_count; i++)
        library = library == search.tried[i] ? NULL : library;
    if (!library)
        return;
    search.tried[search.tried_count++] = library;
    void *functions[sizeof names / sizeof *names];
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (!(functions[i] = libc_functions()->libc_dlsym(library, names[i])))
            return;
    struct cupti cupti = {.library = library};
    memcpy(&cupti, functions, sizeof functions);
    search.is_over = search.is_wanted(&cupti);
}

/* As toolkits and NVIDIA's wheels lay themselves out. */
static void offer_beneath(const char *folder) {
    static const char *const places[] = {"",
                                         "lib64",
                                         "lib",
                                         "extras/CUPTI/lib64",
                                         "../extras/CUPTI/lib64",
                                         "nvidia/cu13/lib",
                                         "nvidia/cuda_cupti/lib",
                                         NULL};
    for (const char *const *name = file_names; *folder && *name; name++)
        for (const char *const *place = places; *place; place++)
            if (path_format(search.path, "%s/%s/%s", folder, *place, *name) &&
                access(search.path, R_OK) == 0)
                offer(search.path, 0);
}

static void note_folder(const char *path, const char *end) {
    if (!end || search.folder_count == MOST_FOLDERS ||
        !path_format(search.path, "%.*s", (int)(end - path), path))
        return;
    for (size_t i = 0; i < search.folder_count; i++)
        if (strcmp(search.folders[i], search.path) == 0)
            return;
    memcpy(search.folders[search.folder_count++], search.path, PATH_MAX);
}

/* The folders of the program's runtime and of its Python packages. */
static void note_own_folders(void) {
    static const char packages[] = "-packages/";
    lock_acquire();
    for (size_t i = 0; i < module_count; i++) {
        const char *path = modules[i]->path, *within = strstr(path, packages);
        if (within)
            note_folder(path, within + sizeof packages - 2);
        else if (modules[i]->flags & MODULE_RUNTIME)
            note_folder(path, strrchr(path, '/'));
    }
    lock_release();
}

void cupti_find(bool (*is_wanted)(const struct cupti *cupti)) {
    search.is_wanted = is_wanted;
    search.is_over = false;
    search.tried_count = search.folder_count = 0;
    note_own_folders();
    for (const char *const *name = file_names; *name; name++)
        offer(*name, RTLD_NOLOAD);
    for (size_t i = 0; i < search.folder_count; i++)
        offer_beneath(search.folders[i]);
    offer_beneath(config.toolkit);
    for (const char *const *name = file_names; *name; name++)
        offer(*name, 0);
    offer_beneath(*config.toolkit ? "" : "/usr/local/cuda");
    dlerror();
}
