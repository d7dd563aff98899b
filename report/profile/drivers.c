#include "profile/drivers.h"

#include "base/amounts.h"
#include "base/text.h"

enum { NEARBY_NS = 5 * 1000 * 1000, ENOUGH_VOTES = 3 };

struct ballot {
    const struct stack *leader;
    uint64_t votes, leaders_votes;
};

bool module_is_of_jax(const char *path) {
    return contains_any(path, (const char *[]){"/jaxlib/", "/jax_plugins/", "/jax/", NULL});
}

static bool is_made_by_xla_alone(const struct site *site) {
    bool has_xla = false;
    FOR_EACH (frame, site->stack->frames)
        has_xla |= frame.binary && module_is_of_jax(frame.binary->path);
    return has_xla && !site->stack->has_python;
}

static const struct stack *nearest_python_stack(const struct process *process, uint64_t time_ns) {
    const struct stack *nearest = NULL;
    uint64_t least_ns = NEARBY_NS;
    for (size_t i = process_first_sample_from(process, less(time_ns, NEARBY_NS));
         i < process->host_samples.count; i++) {
        struct host_sample sample = process->host_samples.items[i];
        uint64_t ns = less(sample.start_ns, time_ns) + less(time_ns, sample.start_ns);
        if (sample.start_ns > time_ns + least_ns)
            break;
        if (sample.python && ns < least_ns)
            nearest = sample.python, least_ns = ns;
    }
    return nearest;
}

/* Stacks that differ only within JAX count as one. */
static uint64_t callers_hash(const struct stack *stack) {
    uint64_t hash = 0;
    FOR_EACH (frame, stack->frames)
        if (hash || (frame.python_file && !module_is_of_jax(frame.python_file)))
            hash = hash_mix(hash + (uintptr_t)frame.python_file, frame.python_line);
    return hash;
}

void drivers_find(struct process *process) {
    struct index ballots = {0}, votes = {0};
    FOR_EACH (site, process->sites)
        if (process->host_samples.count && is_made_by_xla_alone(site))
            index_put(&ballots, hash_mix(0, (uintptr_t)site), NEW(struct ballot));
    for (size_t i = 0; ballots.map.count && i < process->calls.count; i++) {
        const struct call *call = &process->calls.items[i];
        struct ballot *ballot = index_get(&ballots, hash_mix(0, (uintptr_t)call->site));
        const struct stack *stack = ballot ? nearest_python_stack(process, call->start_ns) : NULL;
        if (!stack)
            continue;
        uint64_t count = ++*index_number(&votes, hash_mix((uintptr_t)ballot, callers_hash(stack)));
        ballot->votes++;
        if (count > ballot->leaders_votes)
            ballot->leader = stack, ballot->leaders_votes = count;
    }
    FOR_EACH (site, process->sites) {
        const struct ballot *ballot = index_get(&ballots, hash_mix(0, (uintptr_t)site));
        if (!ballot || ballot->leaders_votes < ENOUGH_VOTES ||
            2 * ballot->leaders_votes <= ballot->votes)
            continue;
        struct stack *own = memcpy(NEW(struct stack), site->stack, sizeof *own);
        own->driver = ballot->leader;
        site->stack = own;
    }
}
