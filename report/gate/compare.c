#include "gate/compare.h"

#include "symbols/names.h"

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
            /* Release 0.1.0 stored Rust and cgo functions by their hashes, so only their files
             * compare. */
            uint64_t key = pairing_key(entry, evidence, name_holds_hash(entry->function));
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

static enum baseline_state state_of(const struct baseline_entry *old,
                                    const struct baseline_entry *now, double tolerance_percent) {
    return !old ? BASELINE_NEW
           : 100 * (double)now->calls > (100 + tolerance_percent) * (double)old->calls
               ? BASELINE_GROWN
               : BASELINE_KNOWN;
}

static bool may_be_in_steps(const struct baseline_entry *entry) {
    const struct process *process = entry->candidate->process;
    return entry->per_step > 0 || (process && process->has_lost_calls);
}

/* A call within the steps may be as much more frequent as the run is longer. One that the baseline
 * lacks may have been too rare to be a candidate in it. */
static enum baseline_state state_per_step(const struct baseline_entry *old,
                                          const struct baseline_entry *now, double length_ratio,
                                          double tolerance_percent) {
    enum { TOO_FEW_FOR_A_CANDIDATE = 8 };
    double factor = 1 + tolerance_percent / 100,
           scale = length_ratio > 1 && may_be_in_steps(now) ? length_ratio : 1;
    double old_calls = old ? (double)old->calls + (scale > 1) : TOO_FEW_FOR_A_CANDIDATE;
    bool has_grown = (double)now->calls > factor * scale * old_calls ||
                     now->per_step > factor * (old ? old->per_step : 0) + 0.5;
    return !has_grown ? BASELINE_KNOWN : old ? BASELINE_GROWN : BASELINE_NEW;
}

/* Where the totals of its lines have been judged, they have the word. */
static enum baseline_state state_by_totals(const struct baseline_entry *old,
                                           const struct baseline_entry *now,
                                           const struct total_growth *totals,
                                           double tolerance_percent) {
    enum { TOO_FEW_FOR_A_CANDIDATE = 8 };
    bool is_judged = now->candidate->sites.count, has_grown = false;
    FOR_EACH (site, now->candidate->sites) {
        is_judged &= index_get(&totals->judged_sites, hash_mix(0, (uintptr_t)site)) != NULL;
        has_grown |= index_get(&totals->grown_sites, hash_mix(0, (uintptr_t)site)) != NULL;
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

static double length_ratio(const struct baseline *current, const struct baseline *old) {
    return current->steps && old->steps ? (double)current->steps->count / (double)old->steps->count
                                        : 0;
}

/* A candidate that is as frequent as ever, but happened to be quick, is not fixed. Nor is one that
 * a shorter run made too rare to be seen. */
static bool is_gone(const struct baseline_entry *old, const struct baseline_entry *now,
                    double ratio) {
    enum { CERTAIN_CANDIDATE = 64 };
    if (!ratio || ratio >= 1)
        return !now || (!now->is_finding && now->calls < old->calls / 2);
    double expected = (double)old->calls * ratio;
    return now ? !now->is_finding && (double)now->calls < expected / 2
               : expected >= CERTAIN_CANDIDATE;
}

/* A newer rule takes over churn that a first baseline's rules would have judged. */
static member_keys keys_under_other_rules(const struct finding *finding) {
    static const struct rule *const churn_rules[] = {&allocation_churn, &object_churn};
    member_keys keys = {0};
    for (size_t i = 0; i < COUNT_OF(churn_rules) && finding->consequences.count; i++) {
        member_keys more = finding_member_keys(
            &(struct finding){.rule = churn_rules[i], .sites = finding->consequences});
        FOR_EACH (key, more)
            LIST_ADD(keys, key);
    }
    return keys;
}

baseline_entries compare_with_baseline(struct report *report, const struct baseline *current,
                                       const struct baseline *old, bool is_loose,
                                       const struct total_growth *totals) {
    struct pairing pairing = pair_up(old->entries, current->entries,
                                     is_loose ? SAME_RULE_AND_API
                                     : totals ? MOVED_CODE
                                              : SAME_FUNCTION);
    double ratio = length_ratio(current, old);
    struct index positions = {0};
    for (size_t n = 0; n < current->entries.count; n++) {
        member_keys keys = finding_member_keys(current->entries.items[n]->candidate);
        FOR_EACH (key, keys)
            index_put(&positions, key, &current->entries.items[n]);
    }
    FOR_EACH (finding, report->findings) {
        member_keys keys = finding_member_keys(finding);
        if (finding->rule->is_newer_than_first_baselines && old->is_first_format)
            keys = keys_under_other_rules(finding);
        FOR_EACH (key, keys) {
            struct baseline_entry **now = index_get(&positions, key);
            if (!now)
                continue;
            const struct baseline_entry *before = pairing.old_for[now - current->entries.items];
            enum baseline_state baseline_state =
                totals  ? state_by_totals(before, *now, totals, old->tolerance_percent)
                : ratio ? state_per_step(before, *now, ratio, old->tolerance_percent)
                        : state_of(before, *now, old->tolerance_percent);
            if (baseline_state > finding->baseline_state) {
                finding->baseline_state = baseline_state;
                finding->baseline_calls = before ? before->calls : 0;
            }
        }
    }

    baseline_entries fixed = {0};
    for (size_t o = 0; o < old->entries.count; o++) {
        const struct baseline_entry *before = old->entries.items[o], *now = pairing.now_for[o];
        /* An entry without calls is from `cudaspy inspect`, and only that can say it is gone. */
        if (before->is_finding && !before->calls == report_is_of_files(report) &&
            is_gone(before, now, ratio))
            LIST_ADD(fixed, old->entries.items[o]);
    }
    return fixed;
}
