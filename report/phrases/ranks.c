#include "phrases/ranks.h"

#include "base/text.h"

const char *phrase_marked_ranks(const struct ranks *ranks) {
    enum { NAMED_RANKS = 4 };
    const char *numbers = NULL;
    size_t count = 0;
    FOR_EACH (rank, ranks->list)
        if (rank.is_waited_for && count++ < NAMED_RANKS)
            numbers = text_join(numbers, ", ", arena_format("%d", rank.process->rank));
    return arena_format("rank%s %s%s", count > 1 ? "s" : "", numbers,
                        count > NAMED_RANKS ? arena_format(" and %zu more", count - NAMED_RANKS)
                                            : "");
}

const char *phrase_ranks(const struct ranks *ranks) {
    const char *lag = text_share(ranks->lag);
    switch (ranks->evidence) {
    case RANKS_BY_NCCL:
        return arena_format("The others wait in NCCL for %s, for about %s of their time.",
                            phrase_marked_ranks(ranks), lag);
    case RANKS_BY_STEP_TIME:
        return arena_format("The others probably wait for %s: their steps take %s less time.",
                            phrase_marked_ranks(ranks), lag);
    case RANKS_BY_GPU_WORK:
        return arena_format("The others probably wait for %s: their GPUs are idle for %s more of a "
                            "step.",
                            phrase_marked_ranks(ranks), lag);
    case RANKS_BALANCED:
        return ranks->list.items[0].nccl_ns
                   ? "No rank holds up the others."
                   : "No rank stands out. Without NCCL, a wait on the host cannot be seen.";
    default:
        return "Too little is known of these ranks to say whether one holds up the others.";
    }
}
