#include "gate/compare.h"

#include "gate/known_entries.h"

/* The entries of one rule in one function differ only in a number that follows their lines, and a
 * new line shifts that. So they are paired by the best evidence first. */
enum evidence {
    SAME_CODE_AND_COUNT,
    SAME_CODE,
    SAME_COUNT,
    SAME_FUNCTION,
    MOVED_CODE,
    SAME_RULE_AND_API
};

/* Equal for entries that this evidence pairs; 0 if it pairs this one with none. */
static uint64_t pairing_key(const struct baseline_entry *entry, enum evidence evidence,
                            bool by_file) {
    uint64_t key = hash_text(evidence, entry->rule);
    if ((!*entry->code && (evidence <= SAME_CODE || evidence == MOVED_CODE)) ||
        (evidence >= MOVED_CODE && !*entry->api))
        return 0;
    if (evidence >= MOVED_CODE)
        return hash_text(hash_text(key, entry->api), evidence == MOVED_CODE ? entry->code : "");
    key =
        hash_text(key, by_file ? entry->file
                               : arena_copy(entry->fingerprint, strcspn(entry->fingerprint, "-")));
    key = evidence <= SAME_CODE ? hash_text(key, entry->code) : key;
    return evidence == SAME_CODE_AND_COUNT || evidence == SAME_COUNT ? hash_mix(key, entry->calls)
                                                                     : key;
}

struct queue {
    LIST(size_t) positions;
    size_t next;
};

struct pairing {
    const struct baseline_entry **old_for; /* by the index of a current entry */
    const struct baseline_entry **now_for; /* by the index of an old one */
};

static struct pairing pair_up(baseline_entries old, baseline_entries now, enum evidence weakest) {
    struct pairing pairing = {NEW_ARRAY(const struct baseline_entry *, now.count),
                              NEW_ARRAY(const struct baseline_entry *, old.count)};
    for (enum evidence evidence = SAME_CODE_AND_COUNT; evidence <= weakest; evidence++) {
        struct index waiting = {0};
        FOR_EACH (entry, old) {
            uint64_t key = pairing_key(entry, evidence, entry->is_known_by_file);
            if (!key || pairing.now_for[entry_index] ||
                (evidence == SAME_RULE_AND_API && !entry->is_finding))
                continue;
            struct queue *queue = index_get(&waiting, key);
            queue = queue ? queue : index_put(&waiting, key, NEW(struct queue));
            LIST_ADD(queue->positions, entry_index);
        }
        FOR_EACH (entry, now) {
            for (int by_file = 0; by_file < 2 && !pairing.old_for[entry_index]; by_file++) {
                uint64_t key = pairing_key(entry, evidence, by_file);
                struct queue *queue = key ? index_get(&waiting, key) : NULL;
                if (!queue || queue->next == queue->positions.count)
                    continue;
                size_t position = queue->positions.items[queue->next];
                if (evidence == SAME_RULE_AND_API && !entry->is_finding &&
                    entry->calls != old.items[position]->calls)
                    continue;
                queue->next++;
                pairing.old_for[entry_index] = old.items[position];
                pairing.now_for[position] = entry;
            }
        }
    }
    return pairing;
}

static bool may_be_in_steps(const struct baseline_entry *entry) {
    const struct process *process = entry->candidate->process;
    return entry->per_step > 0 || (process && process->has_lost_calls);
}

/* Where the totals of its lines have been judged, they have the word. Otherwise a call in a loop
 * may be as much more frequent as the run is longer, and one that the baseline lacks may have been
 * too rare to be a candidate in it. */
static enum baseline_state state_of(const struct baseline_entry *old,
                                    const struct baseline_entry *now,
                                    const struct total_growth *totals, double tolerance_percent) {
    enum { TOO_FEW_FOR_A_CANDIDATE = 8 };
    bool is_judged = now->candidate->sites.count, has_grown = false;
    FOR_EACH (site, now->candidate->sites) {
        is_judged &= index_get(&totals->judged_sites, hash_mix(0, (uintptr_t)site)) != NULL;
        has_grown |= index_get(&totals->findings.sites, hash_mix(0, (uintptr_t)site)) != NULL;
    }
    double scale = is_judged || may_be_in_steps(now) || now->candidate->repetition.loop
                       ? totals->length_ratio
                       : 1;
    double old_calls = old         ? (double)old->calls + (scale > 1)
                       : scale > 1 ? TOO_FEW_FOR_A_CANDIDATE
                                   : 0;
    if (!is_judged || !old)
        has_grown |= 100 * (double)now->calls > (100 + tolerance_percent) * scale * old_calls ||
                     (!old && (!now->calls || now->per_step > 0.5));
    return !has_grown ? BASELINE_KNOWN : old ? BASELINE_GROWN : BASELINE_NEW;
}

/* A candidate that is as frequent as ever, but happened to be quick, is not fixed. Nor is one that
 * a shorter run made too rare to be seen. */
static bool is_gone(const struct baseline_entry *old, const struct baseline_entry *now,
                    double ratio) {
    enum { CERTAIN_CANDIDATE = 64 };
    if (ratio >= 1)
        return !now || (!now->is_finding && now->calls < old->calls / 2);
    double expected = (double)old->calls * ratio;
    return now ? !now->is_finding && (double)now->calls < expected / 2
               : expected >= CERTAIN_CANDIDATE;
}

static void set_states(struct report *report, const struct baseline *old, baseline_entries current,
                       struct pairing pairing, const struct total_growth *totals) {
    struct index positions = {0};
    FOR_EACH (entry, current)
        FOR_EACH (key, entry->keys)
            index_put(&positions, key, &current.items[entry_index]);
    FOR_EACH (finding, report->findings) {
        member_keys keys = finding_keys_known_to(old, finding);
        FOR_EACH (key, keys) {
            struct baseline_entry **now = index_get(&positions, key);
            if (!now)
                continue;
            const struct baseline_entry *before = pairing.old_for[now - current.items];
            enum baseline_state state = state_of(before, *now, totals, old->tolerance_percent);
            if (state > finding->baseline_state) {
                finding->baseline_state = state;
                finding->baseline_calls = before ? before->calls : 0;
            }
        }
    }
}

struct comparison compare_with_baseline(struct report *report, const struct baseline *old) {
    baseline_entries current = entries_known_to(old, report, baseline_entries_of(report));
    struct comparison comparison = {total_growth_of(report, old->nests, old->tolerance_percent),
                                    .stale = baseline_stale_binary(old->entries)};
    comparison.stale = comparison.stale ? comparison.stale : baseline_stale_binary(current);
    struct pairing pairing =
        pair_up(old->entries, current, comparison.stale ? SAME_RULE_AND_API : MOVED_CODE);
    set_states(report, old, current, pairing, &comparison.totals);
    comparison.memory = memory_change_of(report, old);
    /* An entry without calls is from `cudaspy inspect`, and only that can say it is gone. */
    FOR_EACH (before, old->entries)
        if (before->is_finding && !before->calls == report_is_of_files(report) &&
            is_gone(before, pairing.now_for[before_index], comparison.totals.least_ratio))
            LIST_ADD(comparison.fixed, before);
    return comparison;
}
