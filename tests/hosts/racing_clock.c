/* Preloaded, makes a second pass between any two readings of the clock. */
#include <time.h>

int clock_gettime(clockid_t clock_id, struct timespec *tp) {
    static time_t seconds;
    (void)clock_id;
    *tp = (struct timespec){.tv_sec = ++seconds};
    return 0;
}
