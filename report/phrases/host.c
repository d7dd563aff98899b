#include "phrases/host.h"

#include "base/text.h"
#include "symbols/names.h"

static const struct {
    const char *name, *clause;
} states[HOST_STATE_COUNT] = {
    [HOST_RUNNING] = {"host code", "the host was running"},
    [HOST_GC] = {"garbage collection", "Python was collecting garbage"},
    [HOST_GIL] = {"GIL", "another thread held the GIL here"},
    [HOST_IO] = {"I/O", "the host was reading or writing"},
    [HOST_SLEEP] = {"sleep", "the host was asleep"},
    [HOST_LOCK] = {"lock", "the host was waiting for another thread"},
    [HOST_CHILD] = {"other process", "the host was waiting for another process"},
    [HOST_RUNNABLE] = {"no core", "the host was waiting for a core"},
    [HOST_BLOCKED] = {"blocked", "the host was blocked"},
};

const char *phrase_host_activity(struct symbolizer *symbolizer, const struct site *site) {
    const struct host_activity *host = site->host;
    const char *function = trace_location(trace_of(symbolizer, site->stack))->function;
    if (host->awaits_gpu)
        return "the host was waiting for JAX's result";
    if (host->awaits_input)
        return "the host was waiting for input";
    if (host->state == HOST_GIL && !host->waiter)
        return "the host was waiting for the GIL";
    return host->state == HOST_RUNNING && function && *function != '<'
               ? arena_format("%s %s()", states[HOST_RUNNING].clause,
                              text_shorten(text_printable(name_unqualified(function)), 40))
               : states[host->state].clause;
}

const char *phrase_host_state(const struct site *site) {
    return site->host->awaits_gpu ? "sync" : states[site->host->state].name;
}
