#include "kernels/cuobjdump.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/text.h"

static const char *find_in(const char *folder) {
    const char *path = folder && *folder ? arena_format("%s/cuobjdump", folder) : NULL;
    return path && access(path, X_OK) == 0 ? path : NULL;
}

static const char *find_below(const char *root, const char *folders) {
    glob_t matches;
    if (!root || glob(arena_format("%s/%s", root, folders), 0, NULL, &matches) != 0)
        return NULL;
    const char *found = NULL;
    for (size_t i = matches.gl_pathc; i-- && !found;)
        found = find_in(matches.gl_pathv[i]);
    globfree(&matches);
    return found;
}

/* NVIDIA's wheel puts it into the environment that this program is installed in. */
const char *cuobjdump_find(void) {
    static const char in_wheel[] = "lib*/python3*/*-packages/nvidia/*/bin";
    const char *search = getenv("PATH"), *self = path_real("/proc/self/exe"), *found = NULL;
    for (char *rest = arena_string(search ? search : ""), *folder;
         !found && (folder = strsep(&rest, ":"));) {
        const char *nvcc = *folder == '/' ? path_real(arena_format("%s/nvcc", folder)) : NULL;
        found = find_in(folder);
        found = found || !nvcc ? found : find_in(path_parent(nvcc));
    }
    const char *places[][2] = {{getenv("CUDA_HOME"), "bin"},
                               {getenv("CUDA_PATH"), "bin"},
                               {self ? arena_format("%s..", text_folder(self)) : NULL, in_wheel},
                               {getenv("VIRTUAL_ENV"), in_wheel},
                               {"/usr/local/cuda", "bin"}};
    for (size_t i = 0; i < COUNT_OF(places) && !found; i++)
        found = find_below(places[i][0], places[i][1]);
    return found;
}

/* Under the shim, it would be a process of the run. */
static char **environment_without_preload(void) {
    LIST(char *) kept = {0};
    for (char **variable = environ; *variable; variable++)
        if (!starts_with(*variable, "LD_PRELOAD="))
            LIST_ADD(kept, *variable);
    LIST_ADD(kept, NULL);
    return kept.items;
}

/* Returns an error number. The file is its standard input, so that no name can be misread. */
static int start(pid_t *child, const char *cuobjdump, const int descriptors[3]) {
    char *arguments[] = {"cuobjdump",       "--all-fatbin",
                         "--dump-ptx",      "--dump-resource-usage",
                         "/proc/self/fd/0", NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int copies[3]; /* In `cudaspy run` the originals may themselves be 0 and 1. */
    for (int i = 0; i < 3; i++) {
        copies[i] = fcntl(descriptors[i], F_DUPFD_CLOEXEC, 3);
        posix_spawn_file_actions_adddup2(&actions, copies[i], i);
    }
    int error =
        posix_spawn(child, cuobjdump, &actions, NULL, arguments, environment_without_preload());
    posix_spawn_file_actions_destroy(&actions);
    for (int i = 0; i < 3; i++)
        close(copies[i]);
    return error;
}

static const char *problem_of(int status, int messages) {
    char text[512] = "";
    if (!status)
        return NULL;
    if (WIFSIGNALED(status) || pread(messages, text, sizeof text - 1, 0) <= 0)
        return arena_format("cuobjdump failed on it (%s), so it may be damaged",
                            WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "no message");
    if (strstr(text, "does not contain device code"))
        return NULL;
    const char *message = strstr(text, ": ") ? strstr(text, ": ") + 2 : text;
    return arena_format("it is damaged, or newer than this cuobjdump, which says: %.*s",
                        (int)strcspn(message, "\n"), message);
}

struct dump_outcome cuobjdump_read(struct device_code *code, const char *cuobjdump, int file,
                                   uint64_t deadline_ns) {
    int listing[2], messages = memfd_create("cuobjdump", MFD_CLOEXEC), status = 0;
    if (messages < 0 || pipe2(listing, O_CLOEXEC) != 0)
        return (struct dump_outcome){.problem = strerror(errno)};
    pid_t child;
    int error = start(&child, cuobjdump, (int[]){file, listing[1], messages});
    close(listing[1]);
    struct input *input = input_open(listing[0], deadline_ns);
    device_code_read_listing(code, input);
    if (!error && (input->problem || input->is_late))
        kill(child, SIGKILL);
    close(listing[0]);
    if (!error)
        waitpid(child, &status, 0);
    const char *problem = error ? arena_format("cannot run %s: %s", cuobjdump, strerror(error))
                          : input->problem ? arena_format("its PTX is damaged: %s", input->problem)
                          : input->is_late ? NULL
                                           : problem_of(status, messages);
    close(messages);
    return (struct dump_outcome){problem, input->is_late};
}
