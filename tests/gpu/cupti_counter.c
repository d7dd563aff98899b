/* An independent count of CUDA calls, through CUPTI. The driver loads it by CUDA_INJECTION64_PATH.
 *
 * It counts outermost calls only, and notes which of them come from within a library call that
 * cudaspy records as a whole. Counts go to a mapped file in CUPTI_COUNTS, so that none is lost at
 * exit: rows of 120 bytes of name and a 64-bit count.
 */
#include <cupti.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ROWS = 2048, FRAMES = 32 };

static struct row {
    char name[120];
    uint64_t count;
} * rows;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int depth;

static const char *enclosing_library_call(void) {
    void *frames[FRAMES];
    const char *outermost = NULL;
    for (int i = 0, count = backtrace(frames, FRAMES); i < count; i++) {
        Dl_info info;
        const char *name = dladdr(frames[i], &info) && info.dli_sname ? info.dli_sname : "";
        if (strncmp(name, "cu", 2) == 0 && strncmp(name, "cuda", 4) != 0 && name[2] >= 'a' &&
            !strstr(name, "Desc") &&
            (strstr(name, "Create") || strstr(name, "Destroy") || strstr(name, "Plan")))
            outermost = name;
    }
    return outermost;
}

static void count(const char *function) {
    char name[sizeof rows->name];
    /* dladdr is too slow to use on every launch, and no creating call launches by these names. */
    int is_frequent = !strstr(function, "Alloc") && !strstr(function, "alloc") &&
                      !strstr(function, "Free") && !strstr(function, "Sync") &&
                      !strstr(function, "Memcpy");
    const char *library_call = is_frequent ? NULL : enclosing_library_call();
    snprintf(name, sizeof name, "%s %s", function, library_call ? library_call : "");
    pthread_mutex_lock(&mutex);
    struct row *row = rows;
    while (row < rows + ROWS - 1 && row->count && strcmp(row->name, name) != 0)
        row++;
    memcpy(row->name, name, sizeof name);
    row->count++;
    pthread_mutex_unlock(&mutex);
}

static void on_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                    const void *data) {
    (void)unused, (void)domain, (void)id;
    const CUpti_CallbackData *call = data;
    if (call->callbackSite == CUPTI_API_EXIT)
        depth -= depth > 0;
    else if (!depth++)
        count(call->functionName);
}

int InitializeInjection(void);
int InitializeInjection(void) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%d.counts", getenv("CUPTI_COUNTS"), getpid());
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0 || ftruncate(file, ROWS * sizeof *rows) != 0)
        return 0;
    rows = mmap(NULL, ROWS * sizeof *rows, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    CUpti_SubscriberHandle subscriber;
    return rows != MAP_FAILED && cuptiSubscribe(&subscriber, on_call, NULL) == CUPTI_SUCCESS &&
           cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API) == CUPTI_SUCCESS &&
           cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API) == CUPTI_SUCCESS;
}
