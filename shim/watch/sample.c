#include "watch/sample.h"

#include "base/clock.h"
#include "store/ring.h"
#include "watch/allowance.h"
#include "watch/native_stack.h"
#include "watch/peek.h"

static struct ring entries = {RECORD_HOST_SAMPLES, sizeof(struct host_sample_entry),
                              .max_chunks = 256};
static struct chunk_record *current_chunk;

static void store_entry(struct host_sample_entry entry) {
    struct host_sample_entry *slot =
        ring_reserve(&entries, &current_chunk, sizeof entry, 0, entry.start);
    if (slot) {
        *slot = entry;
        ring_publish(current_chunk);
    }
}

static bool is_in_cuda(const struct thread *tables) {
    return tables && __atomic_load_n(&tables->outer, __ATOMIC_RELAXED);
}

static bool has_progressed(struct watched *watched, const struct thread *tables) {
    const struct chunk_record *calls =
        tables ? __atomic_load_n(&tables->recent_calls, __ATOMIC_RELAXED) : NULL;
    uint64_t before = watched->progress;
    watched->progress = calls
                            ? (uintptr_t)calls + __atomic_load_n(&calls->count, __ATOMIC_RELAXED) +
                                  __atomic_load_n(&tables->launches, __ATOMIC_RELAXED)
                            : 0;
    return watched->progress != before;
}

static bool is_in_long_gap(const struct thread *tables, uint64_t now) {
    enum { LONG_GAP_TICKS = 1 << 19 }; /* some hundreds of microseconds */
    const struct chunk_record *calls =
        tables ? __atomic_load_n(&tables->recent_calls, __ATOMIC_RELAXED) : NULL;
    uint32_t count = calls ? __atomic_load_n(&calls->count, __ATOMIC_ACQUIRE) : 0;
    const struct call_entry *last =
        count ? (const struct call_entry *)calls->entries + count - 1 : NULL;
    return last && now > last->start + call_entry_ticks(last) + LONG_GAP_TICKS;
}

/* Each tick of the kernel's clock gives one, but a long system call holds it back. It takes the
 * Python stack of a sample at the same instruction. */
static void store_snapshot(struct watched *watched, const struct round *round, record_ref table) {
    const struct snapshot *snapshot = &watched->snapshot;
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    uint32_t tick_us = (uint32_t)(timespec_ns(tick) / 1000);
    bool was_held = snapshot->has_left_system_call && watched->running_us > 2 * tick_us;
    struct python_stack known = watched->in_long_gaps[snapshot->python_place % RECENT_PLACES];
    record_ref python = known.place == snapshot->python_place ? known.record : 0;
    record_ref native = snapshot->registers.pc && (python || !snapshot->python_place)
                            ? native_stack_of_snapshot(snapshot, python)
                            : 0;
    if (native)
        store_entry((struct host_sample_entry){
            snapshot->ticks - clock_origin, table, native, python,
            .weight_us = was_held ? watched->running_us : tick_us,
            .flags = SAMPLE_IS_SNAPSHOT |
                     (snapshot->has_left_system_call ? SAMPLE_AFTER_SYSTEM_CALL : 0),
            .round = round->number});
    watched->running_us = 0;
    watched->snapshot.state = SNAPSHOT_IDLE;
}

/* A thread may get a new state at any time, but the list of all is long to read. */
static void read_python(struct host_sample_entry *entry, struct watched *watched,
                        const struct round *round) {
    enum { SEARCH_PERIOD_NS = 30 * 1000 * 1000 };
    bool may_search =
        !watched->has_frames && round->now_ns - watched->searched_ns > SEARCH_PERIOD_NS;
    watched->searched_ns = may_search ? round->now_ns : watched->searched_ns;
    watched->python_state =
        python_thread_state(&round->python, watched->handle, watched->python_state, may_search);
    struct python_stack stack = python_stack_of(watched->python_state, round->now_ns);
    entry->python = stack.record;
    watched->has_frames = stack.record != 0;
    if (entry->state == HOST_RUNNING && is_in_long_gap(watched->tables, entry->start)) {
        watched->in_long_gaps[stack.place % RECENT_PLACES] = stack;
        watched->long_gap_ns = round->now_ns;
    }
}

static struct host_sample_entry look_at(struct watched *watched, const struct round *round,
                                        struct thread_state seen) {
    struct host_sample_entry entry = {.state = (uint8_t)seen.state,
                                      .flags = seen.awaits_input ? SAMPLE_AWAITS_INPUT : 0};
    peek_afresh();
    entry.start = clock_ticks() - clock_origin;
    if (!seen.has_run && watched->previous.weight_us) {
        entry.python = watched->previous.python;
        entry.native = watched->previous.native;
    } else {
        read_python(&entry, watched, round);
        if (!python_is_gil(&round->python, seen.futex))
            entry.native = native_stack_of_blocked(seen.registers, entry.python);
    }
    if (python_is_gil(&round->python, seen.futex)) {
        uintptr_t holder = python_gil_holder(&round->python);
        entry.state = HOST_GIL;
        entry.holder =
            holder == watched->python_state ? 0 : python_stack_of(holder, round->now_ns).record;
    } else if (seen.state == HOST_RUNNING &&
               python_is_collecting(&round->python, watched->python_state)) {
        entry.state = HOST_GC;
    }
    return entry;
}

void sample_take(struct watched *watched, struct round *round) {
    enum { RECENT_NS = 50 * 1000 * 1000 };
    const struct thread *tables = watched->tables;
    record_ref table = tables ? store_ref(tables->counts) : 0;
    bool has_called = has_progressed(watched, tables),
         is_in_one_gap = !has_called && watched->previous.weight_us;
    round->has_progress |= has_called;
    struct host_sample_entry entry = {0};
    if (!is_in_cuda(tables)) {
        struct thread_state seen = thread_state_of(&watched->task, round->interval_ns);
        if (seen.is_gone)
            return;
        entry = look_at(watched, round, seen);
        entry.table = table, entry.round = round->number;
        entry.weight_us = (uint32_t)(round->interval_ns / 1000) + 1;
        store_entry(entry);
    }
    if (watched->snapshot.state == SNAPSHOT_TAKEN)
        store_snapshot(watched, round, table);
    bool runs = entry.weight_us && (entry.state == HOST_RUNNING || entry.state == HOST_RUNNABLE);
    watched->running_us = runs && is_in_one_gap && entry.python == watched->previous.python
                              ? watched->running_us + entry.weight_us
                              : 0;
    /* Under Python, the native stacks of short gaps are only those of its way to the next call. */
    if (tables && (!round->python.threads || round->now_ns - watched->long_gap_ns < RECENT_NS))
        snapshot_request(&watched->snapshot, watched->task.id);
    round->has_active_thread |= !entry.weight_us || entry.state <= HOST_GIL;
    round->lacks_core |= entry.state == HOST_RUNNABLE;
    watched->previous = entry;
}

void samples_abandon(void) {
    ring_abandon(&entries);
    current_chunk = NULL;
    allowance_abandon();
    native_stacks_abandon();
    python_stacks_abandon();
}
