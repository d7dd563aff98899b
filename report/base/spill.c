#include "base/spill.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static struct {
    int file;
    char *start;
    size_t used, most;
} spill;

/* /tmp is often memory itself. */
void spill_begin(size_t most_bytes) {
    const char *folder = getenv("TMPDIR");
    struct rlimit size_limit;
    if (spill.start || getrlimit(RLIMIT_FSIZE, &size_limit) != 0)
        return;
    spill.file =
        open(folder && *folder ? folder : "/var/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    spill.most = most_bytes < size_limit.rlim_cur ? most_bytes : size_limit.rlim_cur;
    void *start = mmap(NULL, spill.most, PROT_READ | PROT_WRITE, MAP_SHARED, spill.file, 0);
    spill.start = start == MAP_FAILED ? NULL : start;
    if (!spill.start)
        close(spill.file);
}

void *spill_allocate(size_t bytes) {
    size_t page_bytes = (size_t)getpagesize();
    bytes = (bytes + page_bytes - 1) / page_bytes * page_bytes;
    if (!spill.start || bytes > spill.most - spill.used ||
        posix_fallocate(spill.file, (off_t)spill.used, (off_t)bytes) != 0)
        return NULL;
    spill.used += bytes;
    return spill.start + spill.used - bytes;
}

bool spill_release(void *memory) {
    size_t offset = (uintptr_t)memory - (uintptr_t)spill.start;
    if (!spill.start || offset >= spill.most)
        return false;
    if (ftruncate(spill.file, (off_t)offset) == 0)
        spill.used = offset;
    return true;
}

void spill_page_out(void) {
    if (spill.start)
        madvise(spill.start, spill.used, MADV_DONTNEED);
}
