#include "watch/peek.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "common/files.h"
#include "store/store.h"

enum { BLOCK_BYTES = 512, BLOCKS = 16, PIPE_BYTES = 4096 };

bool peek_may_open;

static int pipe_ends[2];
static bool has_pipe;

static struct block {
    uintptr_t address;
    char bytes[BLOCK_BYTES];
} blocks[BLOCKS];

void host_flag(uint32_t flags) {
    __atomic_fetch_or(&store_header->host_flags, flags, __ATOMIC_RELAXED);
}

static void close_other(int folder, const char *name, void *unused) {
    (void)unused;
    int file = (int)strtol(name, NULL, 10);
    file_close(file == folder ? -1 : file);
}

/* A copy of the host's table must be emptied, or its pipes would never end. */
static bool leave_hosts_descriptors(void) {
    enum { CLOSE_RANGE = 436, AND_UNSHARE = 2 };
    if (syscall(CLOSE_RANGE, 0, ~0U, AND_UNSHARE) == 0)
        return true;
    if (access("/proc/thread-self/fd", R_OK) != 0 || unshare(CLONE_FILES) != 0)
        return false;
    file_close(STDIN_FILENO); /* The table may be full. */
    int folder = file_open("/proc/thread-self/fd", O_DIRECTORY);
    folder_visit(folder, close_other, NULL);
    file_close(folder);
    return true;
}

void peek_begin(void) {
    peek_may_open = leave_hosts_descriptors();
    has_pipe = peek_may_open && syscall(SYS_pipe2, pipe_ends, O_NONBLOCK) == 0;
    uintptr_t word = 0;
    if (!peek(&word, (uintptr_t)&peek_may_open, 1))
        host_flag(HOST_NO_MEMORY);
}

/* Unlike process_vm_readv, this takes no lock that the host's mmap needs, and no sandbox minds. */
static bool through_pipe(char *copy, uintptr_t address, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        long count = syscall(SYS_write, pipe_ends[1], address + done,
                             bytes - done < PIPE_BYTES ? bytes - done : PIPE_BYTES);
        if (count <= 0 || syscall(SYS_read, pipe_ends[0], copy + done, count) != count)
            return false;
        done += (size_t)count;
    }
    return true;
}

bool peek(void *copy, uintptr_t address, size_t bytes) {
    if (has_pipe)
        return through_pipe(copy, address, bytes);
    long count = syscall(SYS_process_vm_readv, syscall(SYS_gettid), &(struct iovec){copy, bytes}, 1,
                         &(struct iovec){(void *)address, bytes}, 1, 0);
    if (count < 0 && errno != EFAULT)
        host_flag(HOST_NO_MEMORY);
    return count == (long)bytes;
}

bool peek_near(void *copy, uintptr_t address, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        size_t offset = (address + done) % BLOCK_BYTES;
        uintptr_t start = address + done - offset;
        struct block *block = &blocks[start / BLOCK_BYTES % BLOCKS];
        if (block->address != start)
            block->address = peek(block->bytes, start, BLOCK_BYTES) ? start : 0;
        if (!block->address)
            return false;
        size_t count = bytes - done < BLOCK_BYTES - offset ? bytes - done : BLOCK_BYTES - offset;
        memcpy((char *)copy + done, block->bytes + offset, count);
        done += count;
    }
    return true;
}

void peek_afresh(void) {
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i].address = 0;
}

uintptr_t peek_word(uintptr_t address) {
    uintptr_t word = 0;
    return peek_near(&word, address, sizeof word) ? word : 0;
}
