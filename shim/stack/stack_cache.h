/* Recognises a stack that was seen before, without unwinding it.
 *
 * A walk leaves a list of checks: "this word had that value". If all of them hold again, the stack
 * is the same. The lists form a trie for each stack pointer and caller: where a check fails, the
 * value that was found there leads to the rest of another list. No load depends on an earlier one,
 * so a frame costs about a cycle; yet a word is read only once those before it have matched, so no
 * load leaves the stack.
 */
#pragma once

#include "base/hash.h"
#include "base/map.h"
#include "modules/modules.h"
#include "stack/unwind.h"

struct stack {
    record_ref record; /* 0 if it is nested, or the profile is full */
    uint32_t end;
};

struct stack_cache {
    struct map branches; /* (failed check, value found) -> the checks that follow */
    struct check_chunk *chunks;
    uint32_t chunk_count;
    uint32_t generation;
};

struct stack stack_cache_learn(struct stack_cache *cache, const struct call_frame *call);
void stack_cache_clear(struct stack_cache *cache);

/* A list ends with a check that cannot hold, and keeps its result in that check's value. */
extern const uintptr_t stack_list_end;

/* How far the trie knows a stack. */
struct stack_match {
    const struct stack_check *end; /* NULL unless it knows all of it */
    uint64_t missing_branch;
    uint32_t checks_done;
};

static inline __attribute__((always_inline)) struct stack_match
stack_cache_match(const struct stack_cache *cache, const struct call_frame *call) {
    struct stack_match match = {NULL, hash_mix((uintptr_t)call, call->return_address), 1};
    for (;;) {
        const struct stack_check *first = (void *)map_get(&cache->branches, match.missing_branch);
        if (!first)
            return match;
        const struct stack_check *check = first;
#pragma GCC unroll 4
        while (*check->address == check->value)
            check++;
        if (check->address == &stack_list_end) {
            match.end = check;
            return match;
        }
        match.checks_done += (uint32_t)(check - first) + 1;
        match.missing_branch = hash_mix((uintptr_t)check, *check->address);
    }
}

/* The end of the list that matches, or NULL. */
static inline const struct stack_check *stack_cache_find(const struct stack_cache *cache,
                                                         const struct call_frame *call) {
    bool is_current =
        cache->generation == atomic_load_explicit(&code_generation, memory_order_relaxed);
    return is_current ? stack_cache_match(cache, call).end : NULL;
}

static inline struct stack stack_of_list(const struct stack_check *end) {
    return (struct stack){(record_ref)end->value, (uint32_t)(end->value >> 32)};
}

static inline struct stack stack_cache_lookup(struct stack_cache *cache,
                                              const struct call_frame *call) {
    const struct stack_check *end = stack_cache_find(cache, call);
    return end ? stack_of_list(end) : stack_cache_learn(cache, call);
}
