#include "process/lifetime.h"

#include <errno.h>
#include <unistd.h>

#include "base/bus_guard.h"
#include "base/clock.h"
#include "base/say.h"
#include "env/config.h"
#include "env/libc.h"
#include "intercept/instrument.h"
#include "intercept/nvtx_variable.h"
#include "intercept/query_cache.h"
#include "modules/modules.h"
#include "process/exits.h"
#include "process/signal_exports.h"
#include "record/device_code.h"
#include "record/devices.h"
#include "record/entries.h"
#include "record/exact_time.h"
#include "record/gpu_time.h"
#include "record/graphs.h"
#include "record/holdings.h"
#include "record/objects.h"
#include "record/ranges.h"
#include "record/thread.h"
#include "record/timeline.h"
#include "stack/backward_pass.h"
#include "store/store.h"
#include "watch/watcher.h"

/* What pthread_atfork calls; part of the LSB. */
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *dso);

static void after_fork_in_child(void) {
    thread_abandon_all();
    store_abandon();
    bus_guard_abandon();
    objects_abandon_all();
    holdings_abandon();
    timeline_abandon();
    devices_abandon();
    device_code_abandon();
    gpu_time_abandon();
    exact_time_abandon();
    watcher_abandon();
    graphs_abandon();
    backward_pass_abandon();
    query_cache_reset();
    exits_reset_after_fork();
    clock_start();
    regions_abandon();
    lock_release();
    entries_restart();
}

void lifetime_start(void) {
    static atomic_bool started;
    /* A library that does not depend on libc can start before there is an environment. */
    if (started || !environ || atomic_exchange(&started, true))
        return;
    int saved_errno = errno;
    clock_start();
    say_start();
    config_read();
    lock_acquire();
    modules_sync();
    lock_release();
    thread_prepare();
    watcher_prepare();
    ranges_prepare();
    nvtx_variable_prepare();
    signal_exports_prepare();
    /* With no owning library, these are not dropped when the shim's destructors run. */
    __register_atfork(lock_acquire, lock_release, after_fork_in_child, NULL);
    if (!shim_is_late) /* A late one neither reports nor gates. */
        exits_prepare();
    errno = saved_errno;
}

/* Every module's _init calls this function if anything defines it, before the module's
 * constructors and with the loader's lock held. It is meant for gprof. Unlike a hook on dlopen,
 * it leaves the caller's RUNPATH intact. */
EXPORTED void __gmon_start__(void);
void __gmon_start__(void) {
    lifetime_start();
    instrument_starting_module((uintptr_t)__builtin_return_address(0));
}

/* In a program built with -pg, the function above is gprof's. */
__attribute__((constructor)) static void start_without_notice(void) {
    lifetime_start();
    instrument_starting_module((uintptr_t)start_without_notice);
}
