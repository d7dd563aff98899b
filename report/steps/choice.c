#include "steps/choice.h"

#include "base/text.h"
#include "common/files.h"
#include "frames/loops.h"
#include "frames/source.h"
#include "symbols/names.h"

enum { MANY_ROUNDS = 10, FEW_ROUNDS = 3, MEMBERS_TO_TRY = 32 };

/* Markers that have the same number of rounds and take turns, and so belong to one loop. */
struct group {
    marker_list members;
    const struct trace *trace; /* of a member, in the user's code if any is */
    const struct frame *loop;
    struct symbolizer *symbolizer;
};

typedef LIST(struct group *) group_list;

static uint64_t rounds_of(const struct group *group) {
    return group->members.items[0]->rounds;
}

static bool are_one_loop(const struct frame *one, const struct frame *other) {
    return one && other && frame_hash(one) == frame_hash(other);
}

/* How many frames two stacks share, from the outermost. */
static size_t shared_frames(const struct trace *one, const struct trace *other) {
    size_t same = 0;
    while (same < one->frames.count && same < other->frames.count &&
           frame_hash(&one->frames.items[one->frames.count - 1 - same]) ==
               frame_hash(&other->frames.items[other->frames.count - 1 - same]))
        same++;
    return same;
}

/* A call may come only in the first round of an inner loop, as the cast of a model's input does. A
 * companion outside that loop shows which one they share. */
static const struct frame *loop_around_both(const struct group *group, const struct trace *other,
                                            const struct process *process) {
    size_t same = shared_frames(other, group->trace);
    if (!group->loop || same == other->frames.count)
        return group->loop;
    const struct frame *parting = &other->frames.items[other->frames.count - 1 - same];
    if (!frames_share_function(parting, group->loop) || parting->line == group->loop->line ||
        loops_hold(group->loop, other, process))
        return group->loop;
    const struct frame *outer = loops_from(other, parting, process);
    return outer && loops_hold(outer, group->trace, process) ? outer : group->loop;
}

/* The loop lies around the point at which the members' stacks part. Those of other threads part at
 * once, and say nothing. */
static void find_loop(struct group *group, struct symbolizer *symbolizer) {
    size_t stride = group->members.count / MEMBERS_TO_TRY + 1;
    LIST(const struct trace *) traces = {0};
    for (size_t i = 0; i < group->members.count; i += stride) {
        const struct trace *trace = trace_of(symbolizer, group->members.items[i]->site->stack);
        LIST_ADD(traces, trace);
        if (!group->trace || (trace->user && !group->trace->user))
            group->trace = trace;
    }
    group->symbolizer = symbolizer;
    const struct process *process = group->members.items[0]->site->process;
    const struct frame *from = group->trace->site,
                       *last = group->trace->frames.items + group->trace->frames.count - 1;
    FOR_EACH (trace, traces) {
        size_t same = shared_frames(trace, group->trace);
        if (same < group->trace->frames.count && last - same > from &&
            loops_from(group->trace, last - same, process))
            from = last - same;
    }
    group->loop = loops_from(group->trace, from, process);
    FOR_EACH (trace, traces)
        group->loop = loop_around_both(group, trace, process);
}

/* Two loops in a row may well go round equally often, as those over a model's layers do. */
static struct group *group_for(group_list groups, const struct marker *marker) {
    enum { MOST_TRIES = 16 };
    for (size_t i = groups.count, tries = 0; i-- && rounds_of(groups.items[i]) == marker->rounds;)
        if (++tries == MOST_TRIES || markers_alternate(groups.items[i]->members.items[0], marker))
            return groups.items[i];
    return NULL;
}

static group_list groups_of(marker_list markers, struct symbolizer *symbolizer) {
    group_list groups = {0};
    FOR_EACH (marker, markers) {
        struct group *own = group_for(groups, marker);
        if (!own)
            LIST_ADD(groups, own = NEW(struct group));
        LIST_ADD(own->members, marker);
    }
    FOR_EACH (group, groups)
        find_loop(group, symbolizer);
    return groups;
}

/* A call that an inner loop makes only in some steps is rarer than the steps themselves. */
static bool is_in_inner_loop(group_list groups, size_t rare) {
    const struct group *group = groups.items[rare];
    for (size_t i = rare + 1; group->loop && i < groups.count; i++) {
        const struct frame *other = groups.items[i]->loop;
        bool is_beyond = false;
        FOR_EACH (frame, group->trace->frames) {
            if (is_beyond && other && !frames_share_function(group->loop, other) &&
                frames_share_function(&frame, other))
                return true;
            is_beyond |= frames_share_function(&frame, group->loop);
        }
    }
    return false;
}

/* Under a leak or while a cache fills, a framework's pool grows every few steps. That is no call of
 * the program's. */
static size_t own_members(const struct group *group) {
    size_t count = 0;
    FOR_EACH (marker, group->members)
        count += marker->site->api->class != CLASS_CREATE ||
                 marker->site->api->object != DEVICE_MEMORY ||
                 group->trace->site->origin == ORIGIN_USER;
    return count;
}

/* Logging or evaluating in every tenth step marks no steps of its own: a more frequent call is in
 * the same loop. But so seems one in a library's loop that cannot be seen, which has few
 * companions. */
static bool comes_now_and_then(const struct group *rare, const struct group *frequent) {
    enum { NEGLIGIBLE_DIVISOR = 50, LEAST_RATIO = 5 };
    const struct marker *first = rare->members.items[0];
    size_t span = first->calls.items[first->calls.count - 1] - first->calls.items[0];
    bool is_negligible = rare->members.count * first->calls.count * NEGLIGIBLE_DIVISOR <= span;
    bool is_far_rarer = rounds_of(frequent) >= LEAST_RATIO * rounds_of(rare);
    /* The user's own call comes at most once in a round, however few companions it has. */
    if (are_one_loop(rare->loop, frequent->loop) && frequent->trace->site->origin == ORIGIN_USER &&
        are_one_loop(rare->loop, loops_find(frequent->trace, first->site->process).loop) &&
        !marker_times_in_round(frequent->members.items[0], first))
        return true;
    if (own_members(rare) + !is_far_rarer > frequent->members.count)
        return false;
    return rare->loop ? are_one_loop(rare->loop, frequent->loop) : is_negligible && is_far_rarer;
}

/* A call's stack may change during the loop, as when Python specialises a function that is hot. */
static bool marks_only_a_part(const struct group *rare, const struct group *frequent) {
    return are_one_loop(rare->loop, frequent->loop) &&
           marker_times_in_round(frequent->members.items[0], rare->members.items[0]) == 1;
}

static uint64_t users_line(const struct group *group, const struct marker *marker) {
    return frame_hash(trace_location(trace_of(group->symbolizer, marker->site->stack)));
}

/* Each branch of an `if` is rarer than the steps. But together they come between any two calls of a
 * later line, which so cannot be in a loop of its own. */
static bool follows_branches(group_list groups, size_t frequent) {
    const struct group *own = groups.items[frequent];
    const struct marker *marker = own->members.items[0];
    marker_list branches = {0};
    for (size_t i = 0; i < frequent; i++)
        if (are_one_loop(groups.items[i]->loop, own->loop))
            FOR_EACH (member, groups.items[i]->members)
                if (users_line(own, member) != users_line(own, marker))
                    LIST_ADD(branches, member);
    return markers_fill_rounds(branches, marker);
}

/* Where the ring has lost calls, only a site's own record knows its largest round. */
static const struct marker *best_member(const struct group *group) {
    FOR_EACH (marker, group->members) {
        const struct site *site = marker->site;
        if (!site->process->has_lost_calls ||
            (site->rounds && site->shares.count == 1 && site->calls == marker->rounds))
            return marker;
    }
    return group->members.items[0];
}

/* As an evaluation's loop does, which runs after every twentieth step. */
static bool comes_in_bursts(const struct group *inner, const struct group *outer) {
    const struct marker *burst = inner->members.items[0], *step = outer->members.items[0];
    return inner->loop && outer->loop && !are_one_loop(inner->loop, outer->loop) &&
           burst->calls.items[0] > step->calls.items[0] &&
           burst->calls.items[0] < step->calls.items[step->calls.count - 1] &&
           !markers_alternate(burst, step);
}

static struct step_choice outermost_of(group_list groups) {
    size_t first = 0;
    while (first + 1 < groups.count && is_in_inner_loop(groups, first))
        first++;
    const struct group *chosen = NULL;
    for (size_t i = first; i < groups.count; i++) {
        const struct group *next = groups.items[i];
        /* Of markers that are about as frequent, most come exactly once in each step. */
        if (!chosen || comes_now_and_then(chosen, next) || marks_only_a_part(chosen, next) ||
            (are_one_loop(chosen->loop, next->loop) && rounds_of(next) > rounds_of(chosen) &&
             follows_branches(groups, i)) ||
            (2 * rounds_of(next) <= 3 * rounds_of(chosen) &&
             next->members.count >= chosen->members.count && !comes_in_bursts(next, chosen)))
            chosen = next;
    }
    return chosen ? (struct step_choice){best_member(chosen), chosen->loop}
                  : (struct step_choice){0};
}

const struct loop_name *loop_name_of(const struct frame *loop, const struct process *process) {
    if (!loop)
        return NULL;
    const char *code = source_line(loop, process);
    struct loop_name *name = NEW(struct loop_name);
    *name =
        (struct loop_name){text_printable(loop->function ? name_unqualified(loop->function) : "?"),
                           text_printable(path_basename(loop->file ? loop->file : loop->module)),
                           code ? text_printable(code) : ""};
    return name;
}

static bool are_in_one_function(const struct loop_name *one, const struct loop_name *other) {
    return one && other && strcmp(one->function, other->function) == 0 &&
           strcmp(one->file, other->file) == 0;
}

bool loop_names_agree(const struct loop_name *one, const struct loop_name *other) {
    return one == other || (are_in_one_function(one, other) &&
                            (!*one->code || !*other->code || strcmp(one->code, other->code) == 0));
}

/* The statement may have been edited, for instance to change the number of steps. */
static group_list those_in_loop(group_list groups, const struct loop_name *wanted) {
    group_list same = {0}, nearby = {0};
    FOR_EACH (group, groups) {
        const struct loop_name *name =
            loop_name_of(group->loop, group->members.items[0]->site->process);
        group_list *list = loop_names_agree(name, wanted) ? &same : &nearby;
        if (are_in_one_function(name, wanted))
            LIST_ADD(*list, group);
    }
    return same.count ? same : nearby;
}

static bool is_at(const struct frame *frame, struct step_wish wish) {
    return frame && frame->file && frame->line == wish.line &&
           (strcmp(frame->file, wish.file) == 0 ||
            ends_with(frame->file, arena_format("/%s", wish.file)));
}

/* Such a call may come any number of times in a round, so it marks no step. */
static bool has_loop_beneath(const struct trace *trace, const struct frame *frame,
                             const struct process *process) {
    for (const struct frame *inner = trace->site; inner < frame; inner++)
        if (inner->line && loops_in(inner, process))
            return true;
    return false;
}

static struct step_choice choose_at_line(marker_list all, struct symbolizer *symbolizer,
                                         struct step_wish wish) {
    marker_list in_loop = {0}, at_line = {0};
    const struct frame *loop = NULL;
    FOR_EACH (marker, all) {
        const struct trace *trace = trace_of(symbolizer, marker->site->stack);
        FOR_EACH (frame, trace->frames) {
            struct frame probe = frame;
            probe.line = wish.line;
            const struct frame *around =
                is_at(&probe, wish) ? loops_in(&frame, marker->site->process) : NULL;
            bool is_in_loop = is_at(around, wish);
            if (is_in_loop || is_at(&frame, wish)) {
                if (has_loop_beneath(trace, &trace->frames.items[frame_index],
                                     marker->site->process))
                    break;
                LIST_ADD(*(is_in_loop ? &in_loop : &at_line), marker);
                loop = is_in_loop || !in_loop.count ? around : loop;
                break;
            }
        }
    }
    struct step_choice choice =
        outermost_of(groups_of(in_loop.count ? in_loop : at_line, symbolizer));
    choice.loop = loop ? loop : choice.loop;
    return choice;
}

static group_list even_groups(marker_list all, struct symbolizer *symbolizer,
                              uint64_t least_rounds) {
    marker_list even = {0};
    FOR_EACH (marker, all)
        if (marker->cuts_evenly && marker->rounds >= least_rounds)
            LIST_ADD(even, marker);
    return groups_of(even, symbolizer);
}

static bool is_eligible(const struct marker *marker) {
    return marker->cuts_evenly && marker->rounds >= FEW_ROUNDS;
}

/* The steps are those of the first thread, if that has a loop with a real part of the work. Another
 * thread has a loop of its own, or a backward pass's loop over the nodes. */
static marker_list without_side_threads(marker_list all) {
    bool first_leads = false;
    FOR_EACH (marker, all)
        first_leads |= marker->is_on_first_thread && marker->cuts_evenly &&
                       marker->rounds >= MANY_ROUNDS && marker->thread_share >= 0.1;
    marker_list kept = {0};
    FOR_EACH (marker, all)
        if (is_eligible(marker) &&
            (marker->is_on_first_thread ||
             (!first_leads && (marker->thread_share >= 1.0 / 3 || !marker->thread_share))))
            LIST_ADD(kept, marker);
    return kept.count ? kept : all;
}

/* What only some ranks do, such as logging, marks no step of the job. */
static marker_list those_of_all_ranks(marker_list all, const struct index *shared) {
    marker_list kept = {0};
    FOR_EACH (marker, all)
        if (shared && is_eligible(marker) && index_get(shared, marker_key(marker->site)))
            LIST_ADD(kept, marker);
    return kept.count ? kept : all;
}

/* A call that comes twice in a step has many rounds sooner than its loop has. */
static struct step_choice with_whole_rounds(struct step_choice choice, group_list groups) {
    enum { MOST_TIMES = 4 };
    group_list rivals = {0};
    FOR_EACH (group, groups) {
        const struct marker *rare = group->members.items[0];
        size_t times = marker_times_in_round(choice.marker, rare);
        if (are_one_loop(group->loop, choice.loop) && times <= MOST_TIMES &&
            times * rare->calls.count == choice.marker->calls.count)
            LIST_ADD(rivals, group);
    }
    bool has_rarer = rivals.count && rounds_of(rivals.items[0]) < MANY_ROUNDS;
    return has_rarer ? outermost_of(rivals) : choice;
}

/* A backward pass repeats its nodes for each layer, whatever loop it is called from. */
static marker_list without_backward_passes(marker_list all) {
    marker_list kept = {0};
    FOR_EACH (marker, all)
        if (!site_is_in_backward_pass(marker->site))
            LIST_ADD(kept, marker);
    return kept;
}

static struct step_choice inferred_from(marker_list all, struct symbolizer *symbolizer) {
    struct step_choice choice = outermost_of(even_groups(all, symbolizer, MANY_ROUNDS));
    if (choice.marker && !choice.loop)
        return choice;
    group_list groups = even_groups(all, symbolizer, FEW_ROUNDS);
    return choice.marker ? with_whole_rounds(choice, groups) : outermost_of(groups);
}

/* In a short training run, only the loops over layers and parameters go round often. */
static struct step_choice with_whole_training_steps(struct step_choice choice, marker_list all,
                                                    struct symbolizer *symbolizer) {
    if (choice.marker && choice.marker->holds_backward)
        return choice;
    marker_list training = {0};
    FOR_EACH (marker, all)
        if (marker->cuts_evenly && marker->rounds < MANY_ROUNDS && marker->holds_backward)
            LIST_ADD(training, marker);
    struct step_choice outer = inferred_from(training, symbolizer);
    outer = outer.marker ? outer : outermost_of(groups_of(training, symbolizer));
    if (!choice.marker)
        return outer;
    const struct site *inner = choice.marker->site;
    return outer.loop && !are_one_loop(outer.loop, choice.loop) &&
                   loops_hold(outer.loop, trace_of(symbolizer, inner->stack), inner->process)
               ? outer
               : choice;
}

struct step_choice step_choose(const struct process *process, struct symbolizer *symbolizer,
                               struct step_wish wish) {
    marker_list all = without_backward_passes(markers_of(process));
    struct step_choice choice = {0};
    FOR_EACH (marker, all)
        if (wish.lead && marker_key(marker->site) == marker_key(wish.lead->marker))
            return (struct step_choice){marker, wish.lead->loop};
    if (wish.file)
        choice = choose_at_line(all, symbolizer, wish);
    else if (wish.loop)
        choice = outermost_of(those_in_loop(even_groups(all, symbolizer, 2), wish.loop));
    if (choice.marker || wish.is_binding)
        return choice;
    all = those_of_all_ranks(all, wish.shared);
    choice = inferred_from(without_side_threads(all), symbolizer);
    return with_whole_training_steps(choice, all, symbolizer);
}

struct step_choice step_choose_as_uncut(const struct process *process,
                                        struct symbolizer *symbolizer, struct step_wish wish) {
    struct step_choice whole = step_choose(process->uncut, symbolizer, wish);
    if (!whole.marker || marker_is_overdue(whole.marker))
        return step_choose(process, symbolizer, wish);
    marker_list markers = markers_of(process);
    FOR_EACH (marker, markers)
        if (marker_key(marker->site) == marker_key(whole.marker->site))
            return (struct step_choice){marker, whole.loop};
    return (struct step_choice){0};
}
