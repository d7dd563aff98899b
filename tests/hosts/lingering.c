/* Returns from main while its threads append to the file that its argument names. Its standard
 * error is a full pipe by then, so the report at exit lasts until someone reads that. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "shapes.h"

static int log_file;

static void *append(void *blocks_signals) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(blocks_signals ? SIG_BLOCK : SIG_UNBLOCK, &all, NULL);
    while (write(log_file, ".", 1) == 1)
        usleep(1000);
    return NULL;
}

static void fill_standard_error(void) {
    int flags = fcntl(STDERR_FILENO, F_GETFL);
    fcntl(STDERR_FILENO, F_SETFL, flags | O_NONBLOCK);
    while (write(STDERR_FILENO, "\n", 1) == 1)
        continue;
    fcntl(STDERR_FILENO, F_SETFL, flags);
}

int main(int count, char **arguments) {
    REQUIRE(count == 3);
    log_file = open(arguments[1], O_WRONLY | O_CREAT | O_APPEND, 0600);
    launch();
    REPEAT(40) {
        pthread_t thread;
        pthread_create(&thread, NULL, append, i % 2 ? &thread : NULL);
    }
    fputs("buffered", fopen(arguments[1], "a"));
    fill_standard_error();
    return (int)strtol(arguments[2], NULL, 10);
}
