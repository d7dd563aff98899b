#include "profile/drivers.h"

#include "base/text.h"

enum { RECENT_NS = 100 * 1000 * 1000, ENOUGH_VOTES = 3 };

struct ballot {
    const struct stack *leader;
    uint64_t votes, leaders_votes;
};

/* The latest moment at which Python was seen to hand JAX some work. */
struct hand_over {
    const struct stack *stack;
    uint64_t time_ns;
};

bool module_is_of_jax(const char *path) {
    return contains_any(path, (const char *[]){"/jaxlib/", "/jax_plugins/", "/jax/", NULL});
}

static const char *path_of(struct raw_frame frame) {
    return frame.python_file ? frame.python_file : frame.binary ? frame.binary->path : "";
}

static bool has_jax(struct index *known, const struct stack *stack) {
    uint64_t *answer = index_number(known, hash_mix(0, (uintptr_t)stack));
    for (size_t i = 0; !*answer && i < stack->frames.count; i++)
        *answer = module_is_of_jax(path_of(stack->frames.items[i])) ? 2 : 0;
    *answer += !*answer;
    return *answer == 2;
}

/* Stacks that differ only within JAX count as one. */
static uint64_t callers_hash(const struct stack *stack) {
    uint64_t hash = 0;
    FOR_EACH (frame, stack->frames)
        if (frame.python_file && !module_is_of_jax(frame.python_file))
            hash = hash_mix(hash + (uintptr_t)frame.python_file, frame.python_line);
    return hash;
}

static bool is_within_jax(struct index *known, const struct host_sample *sample) {
    return sample->python && has_jax(known, sample->python);
}

/* The line that asks for a download goes on to wait for it. */
static struct hand_over next_within_jax(const struct process *process, size_t next,
                                        struct index *known) {
    enum { NEARBY_SAMPLES = 8 };
    for (size_t i = next; i < process->host_samples.count && i < next + NEARBY_SAMPLES; i++) {
        const struct host_sample *sample = &process->host_samples.items[i];
        if (sample->python)
            return (struct hand_over){is_within_jax(known, sample) ? sample->python : NULL,
                                      sample->start_ns};
    }
    return (struct hand_over){0};
}

static void hold_votes(const struct process *process, const struct index *ballots,
                       struct index *known) {
    struct index votes = {0};
    struct hand_over latest = {0};
    size_t next = 0;
    FOR_EACH (call, process->calls) {
        for (const struct host_sample *sample;
             next < process->host_samples.count &&
             (sample = &process->host_samples.items[next])->start_ns < call.start_ns;
             next++)
            if (sample->state == HOST_RUNNING && is_within_jax(known, sample))
                latest = (struct hand_over){sample->python, sample->start_ns};
        if (call.site->stack->has_python && has_jax(known, call.site->stack))
            latest = (struct hand_over){call.site->stack, call.start_ns};
        struct ballot *ballot = index_get(ballots, hash_mix(0, (uintptr_t)call.site));
        struct hand_over asker = ballot && call.site->direction == TO_HOST
                                     ? next_within_jax(process, next, known)
                                     : latest;
        if (!ballot || !asker.stack || call.start_ns > asker.time_ns + RECENT_NS)
            continue;
        uint64_t count =
            ++*index_number(&votes, hash_mix((uintptr_t)ballot, callers_hash(asker.stack)));
        ballot->votes++;
        if (count > ballot->leaders_votes)
            ballot->leader = asker.stack, ballot->leaders_votes = count;
    }
}

static const struct stack *python_part(const struct stack *whole) {
    struct stack *part = NEW(struct stack);
    *part = (struct stack){
        .end = whole->end, .has_python = true, .first_process = whole->first_process};
    FOR_EACH (frame, whole->frames)
        if (frame.python_file)
            LIST_ADD(part->frames, frame);
    return part;
}

void drivers_find(struct process *process) {
    struct index ballots = {0}, known = {0};
    FOR_EACH (site, process->sites)
        if (process->host_samples.count && !site->stack->has_python &&
            !site_is_in_backward_pass(site) && has_jax(&known, site->stack))
            index_put(&ballots, hash_mix(0, (uintptr_t)site), NEW(struct ballot));
    if (ballots.map.count)
        hold_votes(process, &ballots, &known);
    FOR_EACH (site, process->sites) {
        const struct ballot *ballot = index_get(&ballots, hash_mix(0, (uintptr_t)site));
        if (!ballot || ballot->leaders_votes < ENOUGH_VOTES ||
            2 * ballot->leaders_votes <= ballot->votes)
            continue;
        struct stack *own = memcpy(NEW(struct stack), site->stack, sizeof *own);
        own->driver = python_part(ballot->leader);
        site->stack = own;
    }
}
