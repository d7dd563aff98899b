/* Why a GPU had nothing to do. */
#pragma once

enum idle_cause {
    IDLE_SYNC,      /* A wait drained the queue, and the host had to fill it again. */
    IDLE_SLOW_CALL, /* The host was in a CUDA call that gave the GPU no work. */
    IDLE_COMPILE,   /* The host was compiling, linking or loading device code. */
    IDLE_LAUNCH,    /* Launches came more slowly than they ran, or the GPU was between two. */
    IDLE_HOST,      /* The host ran its own code between two CUDA calls. */
    IDLE_CAUSE_COUNT
};

/* As JSON calls it. */
static inline const char *idle_cause_word(enum idle_cause cause) {
    static const char *const words[IDLE_CAUSE_COUNT] = {"sync", "slow-call", "compile", "launch",
                                                        "host"};
    return words[cause];
}
