/* Pulls the ground from under the shim between two batches of calls. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shapes.h"

static char **command;

/* Each attribute is a site of its own, so the profile has to grow. */
static void ask_much(void) {
    int value;
    errno = EDOM;
    REPEAT(2000)
    cudaDeviceGetAttribute(&value, 1000 + i / 2, 0);
    REQUIRE(errno == EDOM);
}

static void closes_descriptors(void) {
    ask_cheaply(1);
    for (int file = 3; file < 1024; file++)
        close(file);
    ask_much();
    REQUIRE(open("/dev/null", O_RDONLY) == 3);
}

static void moves_and_forgets(void) {
    REQUIRE(chdir("/") == 0 && clearenv() == 0);
    ask_cheaply(1);
    ask_much();
}

static void deletes_output(void) {
    ask_cheaply(1);
    REQUIRE(system("rm -rf \"$CUDASPY_OUTPUT\"") == 0);
    ask_much();
}

static void plain(void) {
    ask_cheaply(1);
    ask_much();
}

static void closes_stderr(void) {
    plain();
    REQUIRE(fclose(stderr) == 0);
}

static void reuses_stderr(void) {
    plain();
    close(STDERR_FILENO);
    REQUIRE(open("data", O_WRONLY | O_CREAT, 0600) == STDERR_FILENO &&
            write(STDERR_FILENO, "mine", 4) == 4);
}

static void *act_after_exit(void *unused) {
    siginfo_t info;
    /* Only the shim's wait for the reporter gives this process a child. */
    while (syscall(SYS_waitid, P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL, NULL) != 0)
        continue;
    if (strcmp(command[0], "abort") == 0)
        abort();
    if (strcmp(command[0], "exit") == 0)
        exit(9);
    if (strcmp(command[0], "_exit") == 0)
        _exit(9);
    kill(getpid(), SIGALRM);
    return unused;
}

static void leaves_a_thread_behind(void) {
    pthread_t thread;
    plain();
    pthread_create(&thread, NULL, act_after_exit, NULL);
}

static pthread_barrier_t turn;

static int wait_in_callback(struct dl_phdr_info *info, size_t size, void *unused) {
    (void)info, (void)size, (void)unused;
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    return 1;
}

static void *list_modules(void *unused) {
    dl_iterate_phdr(wait_in_callback, NULL);
    return unused;
}

/* As a Python callback does that waits for the GIL. */
static void holds_the_module_list(void) {
    pthread_t thread;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&thread, NULL, list_modules, NULL);
    pthread_barrier_wait(&turn);
    alarm(20);
    REQUIRE(dlsym(driver, "cuInit"));
    plain();
    pthread_barrier_wait(&turn);
    pthread_join(thread, NULL);
}

/* Runs the rest of the command line where no page can be made both writable and executable. */
static void forbids_writable_code(void) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PROT_READ | PROT_WRITE | PROT_EXEC, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
    execv(command[0], command);
}

int main(int count, char **arguments) {
    static const struct scenario scenarios[] = {
        SCENARIO(closes_descriptors),    SCENARIO(moves_and_forgets),
        SCENARIO(deletes_output),        SCENARIO(plain),
        SCENARIO(holds_the_module_list), SCENARIO(closes_stderr),
        SCENARIO(reuses_stderr),         SCENARIO(leaves_a_thread_behind),
        SCENARIO(forbids_writable_code), {0}};
    REQUIRE(count >= 2);
    command = arguments + 2;
    standin_set_slowness(0);
    run_scenario(scenarios, arguments[1]);
    puts("done");
    return 0;
}
