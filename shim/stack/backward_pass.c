#include "stack/backward_pass.h"

/* Engine::thread_init, and Engine::reentrant_thread_init for passes that nest deeply. */
static const char *const thread_functions[] = {
    "_ZN5torch8autograd6Engine11thread_initEiRKSt10shared_ptrINS0_10ReadyQueueEEb",
    "_ZN5torch8autograd6Engine21reentrant_thread_initEv",
};

enum { THREAD_KINDS = sizeof thread_functions / sizeof *thread_functions };

uintptr_t backward_pass_caller;

static struct code_range { uintptr_t start, size; } threads[THREAD_KINDS];

static unsigned open_passes;

bool backward_pass_find_threads(const struct module *engine) {
    for (size_t i = 0; i < THREAD_KINDS; i++) {
        const Elf64_Sym *symbol =
            engine ? dynamic_symbol(&engine->dynamic, thread_functions[i], NULL) : NULL;
        threads[i] = symbol ? (struct code_range){engine->bias + symbol->st_value, symbol->st_size}
                            : (struct code_range){0};
    }
    return threads[0].size;
}

bool backward_pass_is_worker(const struct unwind *stack) {
    for (size_t kind = 0; kind < THREAD_KINDS; kind++)
        for (uint32_t i = 0; threads[kind].size && i < stack->frame_count; i++)
            if (stack->frames[i].return_address - threads[kind].start < threads[kind].size)
                return true;
    return false;
}

static void publish(record_ref caller) {
    __atomic_store_n(&backward_pass_caller, caller, __ATOMIC_RELEASE);
}

void backward_pass_begin(record_ref caller) {
    publish(!open_passes++ || caller == backward_pass_caller ? caller : 0);
}

void backward_pass_end(void) {
    if (open_passes && !--open_passes)
        publish(0);
}

void backward_pass_abandon(void) {
    open_passes = 0;
    publish(0);
}
