#include "watch/thread_state.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/files.h"
#include "common/nanoseconds.h"
#include "watch/peek.h"

enum { ARGUMENTS = 6, OUTSIDE_CALL = -1, LINE_BYTES = 256 };

static int open_file(const struct task *task, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", task->id, name);
    return peek_may_open ? file_open(path, O_RDONLY) : -1;
}

static bool read_line(int file, char line[LINE_BYTES]) {
    long length = file < 0 ? -1 : syscall(SYS_pread64, file, line, LINE_BYTES - 1, 0);
    line[length > 0 ? length : 0] = '\0';
    return length > 0;
}

void task_close(struct task *task) {
    if (task->is_open)
        file_close(task->call_file), file_close(task->schedule_file);
    task->is_open = false;
}

/* 0 for a thread that is gone. */
static uint64_t processor_ns(const struct task *task) {
    struct timespec time = {0};
    syscall(SYS_clock_gettime, task_clock(task->id), &time);
    return timespec_ns(time);
}

/* A link is read without asking the file's own system, which may hang. */
static bool is_stream(uint64_t file) {
    char path[64], target[16] = "";
    snprintf(path, sizeof path, "/proc/self/fd/%d", (int)file);
    return readlink(path, target, sizeof target - 1) > 0 &&
           (target[0] != '/' || strncmp(target, "/dev/pts/", 9) == 0 ||
            strncmp(target, "/dev/tty", 8) == 0);
}

static struct thread_state state_in_call(long number, const uint64_t arguments[]) {
    enum { FUTEX_WAITV = 449, EPOLL_PWAIT2 = 441, CLONE3 = 435 };
    /* clang-format off */
    switch (number) {
    case SYS_futex:
        return (struct thread_state){.state = HOST_LOCK, .futex = arguments[0]};
    case FUTEX_WAITV: case SYS_flock: case SYS_fcntl: case SYS_semop: case SYS_semtimedop:
        return (struct thread_state){.state = HOST_LOCK};
    case SYS_wait4: case SYS_waitid: case SYS_clone: case CLONE3:
        return (struct thread_state){.state = HOST_CHILD};
    case SYS_nanosleep: case SYS_clock_nanosleep: case SYS_rt_sigsuspend: case SYS_rt_sigtimedwait:
    ARCH_PAUSE_CALLS
        return (struct thread_state){.state = HOST_SLEEP};
    case SYS_ppoll: case SYS_pselect6: case SYS_epoll_pwait: case EPOLL_PWAIT2:
    ARCH_POLL_CALLS
        return arch_polled_count(number, arguments)
                   ? (struct thread_state){.state = HOST_IO, .awaits_input = true}
                   : (struct thread_state){.state = HOST_SLEEP};
    case SYS_accept: case SYS_accept4: case SYS_recvfrom: case SYS_recvmsg: case SYS_recvmmsg:
    case SYS_msgrcv: case SYS_mq_timedreceive:
        return (struct thread_state){.state = HOST_IO, .awaits_input = true};
    case SYS_read: case SYS_readv:
        return (struct thread_state){.state = HOST_IO, .awaits_input = is_stream(arguments[0])};
    case SYS_mmap: case SYS_munmap: case SYS_mprotect: case SYS_madvise: case SYS_brk:
    case SYS_ioctl: case SYS_restart_syscall: case SYS_sched_yield:
        return (struct thread_state){.state = HOST_BLOCKED};
    default: /* All else that blocks is about a file, and so is a page fault. */
        return (struct thread_state){.state = HOST_IO};
    }
    /* clang-format on */
}

/* The call's number and its arguments, if it is in one, and then the two registers. */
static struct thread_state blocked_state(char *line) {
    long number = strtol(line, &line, 10);
    uint64_t arguments[ARGUMENTS] = {0};
    for (size_t i = 0; number != OUTSIDE_CALL && i < ARGUMENTS; i++)
        arguments[i] = strtoull(line, &line, 16);
    struct thread_state state = state_in_call(number, arguments);
    state.registers.sp = strtoull(line, &line, 16);
    state.registers.pc = strtoull(line, &line, 16);
    return state;
}

/* The thread may be off its core only because the watcher is on it. So it counts as waiting only as
 * far as the scheduler's own account, less the watcher's time, bears that out. */
static bool has_lacked_core(struct task *task, uint64_t interval_ns) {
    enum { MOST_INTERVALS = 4 };
    char line[LINE_BYTES], *at = line;
    if (!read_line(task->schedule_file, line))
        return false;
    strtoull(at, &at, 10);
    uint64_t waited_ns = strtoull(at, NULL, 10), used_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    int64_t ns = task->unclaimed_ns + (int64_t)(waited_ns - task->waited_ns) -
                 (int64_t)(used_ns - task->own_used_ns),
            most_ns = MOST_INTERVALS * (int64_t)interval_ns;
    ns = !task->own_used_ns ? 0 : ns > most_ns ? most_ns : ns < -most_ns ? -most_ns : ns;
    task->waited_ns = waited_ns, task->own_used_ns = used_ns;
    bool has_lacked = 2 * ns >= (int64_t)interval_ns;
    task->unclaimed_ns = ns;
    return has_lacked;
}

struct thread_state thread_state_of(struct task *task, uint64_t interval_ns) {
    if (!task->is_open) {
        task->call_file = open_file(task, "syscall");
        task->schedule_file = open_file(task, "schedstat");
        task->is_open = true;
    }
    char line[LINE_BYTES];
    uint64_t before_ns = processor_ns(task), used_ns = before_ns - task->processor_ns;
    bool has_line = read_line(task->call_file, line), is_blocked = has_line && line[0] != 'r';
    task->processor_ns = is_blocked ? before_ns : processor_ns(task);
    if (!task->processor_ns)
        return (struct thread_state){.is_gone = true};
    bool is_on_core = task->processor_ns != before_ns, was_running = task->was_running;
    task->was_running = !is_blocked;
    struct thread_state state = {.state = HOST_RUNNING};
    if (is_blocked) {
        state = blocked_state(line);
    } else if (!has_line) {
        host_flag(HOST_NO_PROC);
        state.state = is_on_core || 2 * used_ns > interval_ns ? HOST_RUNNING : HOST_BLOCKED;
    } else if ((!is_on_core || (was_running && 4 * used_ns < interval_ns)) &&
               (has_lacked_core(task, interval_ns) || (was_running && !used_ns))) {
        state.state = HOST_RUNNABLE;
        task->unclaimed_ns -= (int64_t)interval_ns;
    }
    state.has_run = used_ns;
    return state;
}
