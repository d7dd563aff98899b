/* Preloaded into Python. It holds up a thread just as the shim has been given that thread's state,
 * and says whether the state is freed meanwhile. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

#include "host.h"

void __libc_free(void *memory);
void *pthread_getspecific(unsigned key);
void wait_until_held_up(void);

static void *_Atomic state_in_use;
static atomic_bool has_held_up;

static bool is_called_by_shim(void *const *callers, int count) {
    Dl_info info;
    for (int i = 0; i < count; i++)
        if (dladdr(callers[i], &info) && strstr(info.dli_fname, "libcudaspy"))
            return true;
    return false;
}

/* The interpreter keeps each thread's state under such a key. */
void *pthread_getspecific(unsigned key) {
    int backtrace(void **callers, int count);
    void *value = ((void *(*)(unsigned))dlsym(RTLD_NEXT, "pthread_getspecific"))(key);
    void *callers[4];
    if (!value || has_held_up || gettid() == getpid() ||
        !is_called_by_shim(callers, backtrace(callers, 4)))
        return value;
    int (*is_finalizing)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "_Py_IsFinalizing");
    state_in_use = value;
    has_held_up = true;
    while (!is_finalizing())
        usleep(1000);
    usleep(200 * 1000);
    REQUIRE(write(STDOUT_FILENO, "went on\n", 8) == 8);
    state_in_use = NULL;
    return value;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
void free(void *memory) {
    if (memory && memory == state_in_use)
        REQUIRE(write(STDOUT_FILENO, "freed\n", 6) == 6);
    __libc_free(memory);
}

void wait_until_held_up(void) {
    while (!has_held_up)
        usleep(1000);
}
