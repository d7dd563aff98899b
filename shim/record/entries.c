#include "record/entries.h"

#include <string.h>

#include "base/lock.h"
#include "common/nanoseconds.h"
#include "record/call_batch.h"
#include "store/store.h"

/* An entry's state has its generation above these, and the number of threads that are adding to it
 * below. Its place is used again only once they have all left. */
#define IS_DORMANT (UINT64_C(1) << 21)
#define IS_OPEN (UINT64_C(1) << 22)
#define IS_TAKEN (UINT64_C(1) << 23)
enum { GENERATION_SHIFT = 24, WORD_BITS = 64, WORDS = MAX_OPEN_ENTRIES / WORD_BITS };

/* A program that forgets to end its ranges must not pay for each of them on every call. So where
 * many are open, those that last fall dormant, and get their calls in batches. That takes the lock.
 */
enum { CROWD = 16, BATCHES = 8, WORK_BETWEEN_BATCHES = 4096 };

struct entry {
    _Alignas(RECORD_ALIGNMENT) _Atomic uint64_t state;
    _Atomic uint64_t owner;
    _Atomic enum entry_scope scope;
    struct region *region;
    uint64_t number, start_ns;
    struct entry_tally tally;
};

atomic_uint open_entry_count;

static struct entry entries[MAX_OPEN_ENTRIES];
static _Atomic uint64_t open_bits[WORDS];

/* By thread number. They spare a thread that owns no entry the search for one. */
enum { OWNER_SLOTS = 256 };
static _Atomic uint16_t owner_counts[OWNER_SLOTS];

static uint64_t dormant_bits[WORDS];
static struct call_batch batches[BATCHES];
static uint32_t work_since_batches;
static atomic_bool has_dormant;

#define FOR_EACH_IN(entry, bits_of_word)                                                           \
    for (size_t word = 0; word < WORDS; word++)                                                    \
        for (uint64_t bits = (bits_of_word);                                                       \
             bits && ((entry) = &entries[word * WORD_BITS + (size_t)__builtin_ctzll(bits)]);       \
             bits &= bits - 1)

static uint64_t this_thread(void) {
    static _Atomic uint64_t thread_count;
    static THREAD_LOCAL uint64_t number;
    if (!number)
        number = ++thread_count;
    return number;
}

static uint64_t bit_of(size_t index) {
    return UINT64_C(1) << index % WORD_BITS;
}

static void count_owner(const struct entry *entry, int change) {
    if (entry->scope == SCOPE_THREAD)
        owner_counts[entry->owner % OWNER_SLOTS] += change;
}

static struct entry *take_place(void) {
    for (size_t word = 0; word < WORDS; word++) {
        for (uint64_t unused = ~open_bits[word]; unused; unused &= unused - 1) {
            struct entry *entry = &entries[word * WORD_BITS + (size_t)__builtin_ctzll(unused)];
            uint64_t generation = entry->state >> GENERATION_SHIFT;
            uint64_t idle = generation << GENERATION_SHIFT;
            if (atomic_compare_exchange_strong(&entry->state, &idle,
                                               (generation + 1) << GENERATION_SHIFT | IS_TAKEN))
                return entry;
        }
    }
    return NULL;
}

static bool start(struct entry *entry) {
    for (size_t kind = 0; kind < COUNT_KINDS; kind++) {
        if (entry->tally.counts[kind])
            memset(entry->tally.sites[kind], 0, sizeof entry->tally.sites[kind]);
        entry->tally.counts[kind] = 0;
    }
    entry->start_ns = clock_ns(CLOCK_MONOTONIC);
    return !entry->region || region_enter(entry->region, entry->start_ns, &entry->number);
}

entry_id entry_begin(struct region *region, enum entry_scope scope) {
    struct entry *entry = take_place();
    if (!entry) {
        regions_flag(PROFILE_LOST_REGION_ENTRIES);
        return 0;
    }
    entry->region = region;
    atomic_store_explicit(&entry->scope, scope, memory_order_relaxed);
    atomic_store_explicit(&entry->owner, this_thread(), memory_order_relaxed);
    if (!start(entry))
        entry->region = NULL;
    size_t index = (size_t)(entry - entries);
    count_owner(entry, 1);
    uint64_t state = atomic_fetch_add(&entry->state, IS_OPEN);
    open_bits[index / WORD_BITS] |= bit_of(index);
    open_entry_count++;
    return (state >> GENERATION_SHIFT) * MAX_OPEN_ENTRIES + index;
}

static void add_to_site(struct region_site *sites, record_ref site, uint32_t calls) {
    for (size_t i = 0; i < REGION_SITES; i++) {
        record_ref found = __atomic_load_n(&sites[i].site, __ATOMIC_RELAXED);
        if (!found && __atomic_compare_exchange_n(&sites[i].site, &found, site, false,
                                                  __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            found = site;
        if (found == site) {
            __atomic_fetch_add(&sites[i].calls, calls, __ATOMIC_RELAXED);
            return;
        }
    }
}

static void add_to_entry(struct entry *entry, record_ref site, unsigned kinds) {
    for (; kinds; kinds &= kinds - 1) {
        enum count_kind kind = (enum count_kind)__builtin_ctz(kinds);
        add_to_site(entry->tally.sites[kind], site, 1);
        __atomic_fetch_add(&entry->tally.counts[kind], 1, __ATOMIC_RELEASE);
        if (entry->region)
            region_add(entry->region, entry->number, &entry->tally, kind, 1);
    }
}

static bool has_own_entry(uint64_t thread) {
    const struct entry *entry;
    FOR_EACH_IN(entry, owner_counts[thread % OWNER_SLOTS] ? open_bits[word] : 0) {
        if (entry->owner == thread && entry->scope == SCOPE_THREAD)
            return true;
    }
    return false;
}

static bool is_within(const struct entry *entry, uint64_t thread) {
    return entry->owner == thread || entry->scope == SCOPE_PROCESS;
}

static void add_if_within(struct entry *entry, uint64_t thread, bool belongs_to_all,
                          record_ref site, unsigned kinds) {
    if (!belongs_to_all && !is_within(entry, thread))
        return;
    /* Meanwhile its place may have gone to another entry. */
    if (entry->state++ & IS_OPEN && (belongs_to_all || is_within(entry, thread)))
        add_to_entry(entry, site, kinds);
    entry->state--;
}

static void add_batch(struct entry *entry, struct call_batch *batch, enum count_kind kind) {
    struct region_site *sites = entry->tally.sites[kind];
    for (size_t i = 0; i < REGION_SITES && batch->first_sites[kind][i]; i++)
        add_to_site(sites, batch->first_sites[kind][i], 0);
    for (size_t i = 0; i < REGION_SITES; i++)
        __atomic_fetch_add(
            &sites[i].calls,
            call_batch_calls(batch, __atomic_load_n(&sites[i].site, __ATOMIC_RELAXED), kind),
            __ATOMIC_RELAXED);
    __atomic_fetch_add(&entry->tally.counts[kind], batch->counts[kind], __ATOMIC_RELEASE);
    if (entry->region)
        region_add(entry->region, entry->number, &entry->tally, kind, batch->counts[kind]);
}

static void empty_batch(struct call_batch *batch) {
    struct entry *entry;
    if (!batch->used_slots)
        return;
    FOR_EACH_IN(entry, dormant_bits[word]) {
        bool takes_it =
            entry->state & IS_DORMANT && (batch->belongs_to_all || is_within(entry, batch->thread));
        for (enum count_kind kind = 0; takes_it && kind < COUNT_KINDS; kind++)
            if (batch->counts[kind])
                add_batch(entry, batch, kind);
    }
    memset(batch, 0, sizeof *batch);
}

static void empty_batches(void) {
    for (size_t i = 0; i < BATCHES; i++)
        empty_batch(&batches[i]);
}

/* Brings the dormant entries up to date, and then has all open ones be dormant, or none. */
static void settle(bool are_dormant) {
    empty_batches();
    memset(dormant_bits, 0, sizeof dormant_bits);
    struct entry *entry;
    FOR_EACH_IN(entry, open_bits[word]) {
        uint64_t state = entry->state;
        while (state & IS_OPEN && !atomic_compare_exchange_weak(&entry->state, &state,
                                                                are_dormant ? state | IS_DORMANT
                                                                            : state & ~IS_DORMANT))
            continue;
        dormant_bits[word] |=
            are_dormant && state & IS_OPEN ? bit_of((size_t)(entry - entries)) : 0;
    }
    work_since_batches = 0;
    has_dormant = are_dormant;
    if (are_dormant)
        store_flag(PROFILE_REGIONS_LAG);
    else
        store_unflag(PROFILE_REGIONS_LAG);
}

/* Brings the dormant entries up to date, and wakes one of them, or with NULL all. */
static void wake(struct entry *entry) {
    if (lock_depth) {
        regions_flag(PROFILE_LOST_REGION_ENTRIES); /* A signal handler cannot wait. */
        return;
    }
    lock_acquire();
    if (entry) {
        empty_batches();
        entry->state &= ~IS_DORMANT;
        dormant_bits[(entry - entries) / WORD_BITS] &= ~bit_of((size_t)(entry - entries));
    } else {
        settle(false);
    }
    lock_release();
}

void entries_catch_up(void) {
    if (has_dormant)
        wake(NULL);
}

static void add_among_crowd(uint64_t thread, bool belongs_to_all, record_ref site, unsigned kinds) {
    struct call_batch *batch = &batches[thread % BATCHES];
    if (batch->thread != thread || batch->belongs_to_all != belongs_to_all ||
        call_batch_is_full(batch))
        empty_batch(batch);
    batch->thread = thread;
    batch->belongs_to_all = belongs_to_all;
    for (unsigned rest = kinds; rest; rest &= rest - 1)
        call_batch_add(batch, site, (enum count_kind)__builtin_ctz(rest));
    struct entry *entry;
    FOR_EACH_IN(entry, open_bits[word] & ~dormant_bits[word]) {
        add_if_within(entry, thread, belongs_to_all, site, kinds);
        work_since_batches++;
    }
    if (++work_since_batches >= WORK_BETWEEN_BATCHES)
        settle(true);
}

void entries_add(record_ref site, unsigned kinds) {
    uint64_t thread = this_thread();
    bool belongs_to_all = !has_own_entry(thread);
    if (UNLIKELY(open_entry_count > CROWD) && !lock_depth) {
        lock_acquire();
        add_among_crowd(thread, belongs_to_all, site, kinds);
        lock_release();
        return;
    }
    struct entry *entry;
    FOR_EACH_IN(entry, open_bits[word]) {
        add_if_within(entry, thread, belongs_to_all, site, kinds);
    }
}

static bool is_open_as(uint64_t state, entry_id id) {
    return state & IS_OPEN && state >> GENERATION_SHIFT == id / MAX_OPEN_ENTRIES;
}

static void record_whole(struct entry *entry, struct region *region) {
    if (!region || !region_enter(region, entry->start_ns, &entry->number))
        return;
    for (size_t kind = 0; kind < COUNT_KINDS; kind++) {
        uint64_t calls = __atomic_load_n(&entry->tally.counts[kind], __ATOMIC_RELAXED);
        if (calls)
            region_add(region, entry->number, &entry->tally, kind, calls);
    }
    region_leave(region, &entry->tally, entry->start_ns);
}

void entry_end(entry_id id, const char *name) {
    size_t index = id % MAX_OPEN_ENTRIES;
    struct entry *entry = &entries[index];
    for (uint64_t state = entry->state;; state = entry->state) {
        if (!is_open_as(state, id))
            return;
        if (state & IS_DORMANT)
            wake(entry);
        if ((!(state & IS_DORMANT) || lock_depth) &&
            atomic_compare_exchange_weak(&entry->state, &state, state & ~(IS_OPEN | IS_DORMANT)))
            break;
    }
    open_entry_count--;
    count_owner(entry, -1);
    open_bits[index / WORD_BITS] &= ~bit_of(index);
    if (entry->region)
        region_leave(entry->region, &entry->tally, entry->start_ns);
    else if (name)
        record_whole(entry, region_named(name));
    entry->state &= ~IS_TAKEN;
    if (open_entry_count <= CROWD)
        entries_catch_up();
}

void entry_set_aside(entry_id id, bool is_aside) {
    enum { NO_THREAD };
    struct entry *entry = &entries[id % MAX_OPEN_ENTRIES];
    uint64_t owner = is_aside ? NO_THREAD : this_thread();
    if (!is_open_as(entry->state, id) || entry->owner == owner)
        return;
    if (entry->state & IS_DORMANT)
        wake(entry);
    count_owner(entry, -1);
    entry->owner = owner;
    count_owner(entry, 1);
}

void entry_counts(entry_id id, uint64_t counts[COUNT_KINDS]) {
    struct entry *entry = &entries[id % MAX_OPEN_ENTRIES];
    if (entry->state & IS_DORMANT)
        wake(entry);
    bool is_open = is_open_as(entry->state, id);
    for (size_t kind = 0; kind < COUNT_KINDS; kind++)
        counts[kind] = is_open ? __atomic_load_n(&entry->tally.counts[kind], __ATOMIC_RELAXED) : 0;
}

void entries_restart(void) {
    open_entry_count = 0;
    for (size_t i = 0; i < OWNER_SLOTS; i++)
        owner_counts[i] = 0;
    for (size_t i = 0; i < BATCHES; i++)
        if (batches[i].used_slots)
            memset(&batches[i], 0, sizeof *batches);
    memset(dormant_bits, 0, sizeof dormant_bits);
    has_dormant = false;
    for (size_t word = 0; word < WORDS; word++)
        open_bits[word] = 0;
    /* Places are taken in order, so the pages of the unused ones stay untouched. */
    for (size_t index = 0; index < MAX_OPEN_ENTRIES && entries[index].state; index++) {
        struct entry *entry = &entries[index];
        bool stays = entry->state & IS_OPEN && is_within(entry, this_thread());
        entry->state = entry->state >> GENERATION_SHIFT << GENERATION_SHIFT;
        memset(&entry->tally, 0, sizeof entry->tally);
        if (!stays)
            continue;
        if (!start(entry))
            entry->region = NULL;
        count_owner(entry, 1);
        entry->state |= IS_TAKEN | IS_OPEN;
        open_bits[index / WORD_BITS] |= bit_of(index);
        open_entry_count++;
    }
}
