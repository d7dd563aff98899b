/* Judges the accesses to global memory by the 32-byte sectors that a warp touches. */
#include "base/index.h"
#include "kernels/judge.h"

static uint64_t distance(uint64_t a, uint64_t b) {
    return (int64_t)(a - b) < 0 ? b - a : a - b;
}

/* Lanes that share an address count as one. */
static uint64_t usual_stride(const uint64_t addresses[], size_t count) {
    uint64_t leader = 0;
    size_t lead = 0, steps = 0, votes = 0;
    for (size_t i = 1; i < count; i++) {
        uint64_t step = distance(addresses[i], addresses[i - 1]);
        leader = step && !lead ? step : leader;
        lead += !step ? 0 : step == leader ? 1 : (size_t)-1;
        steps += step != 0;
    }
    for (size_t i = 1; i < count; i++)
        votes += distance(addresses[i], addresses[i - 1]) == leader;
    return 4 * votes >= 3 * steps ? leader : 0;
}

static void sort_addresses(uint64_t addresses[], size_t count) {
    for (size_t i = 1; i < count;
         i++) { /* They are mostly in order, and qsort() is slow to start. */
        uint64_t moved = addresses[i];
        size_t k = i;
        for (; k && (int64_t)addresses[k - 1] > (int64_t)moved; k--)
            addresses[k] = addresses[k - 1];
        addresses[k] = moved;
    }
}

struct footprint footprint_of(const struct event *access) {
    uint64_t addresses[LANES];
    size_t count = 0;
    for (unsigned lane = 0; lane < LANES; lane++)
        if (access->lanes >> lane & 1)
            addresses[count++] = access->value.is_known ? value_in(&access->value, lane)
                                                        : (uint64_t)lane * access->bytes;
    struct footprint footprint = {.stride = usual_stride(addresses, count)};
    sort_addresses(addresses, count);
    /* Counting from the lowest address leaves alignment aside, which a guess cannot know. */
    uint32_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += !i || addresses[i] != addresses[i - 1] ? access->bytes : 0;
        footprint.sectors += !i || (addresses[i] - addresses[0]) / SECTOR_BYTES !=
                                       (addresses[i - 1] - addresses[0]) / SECTOR_BYTES;
    }
    footprint.needed_sectors = (bytes + SECTOR_BYTES - 1) / SECTOR_BYTES;
    return footprint;
}

struct strided {
    const struct event *event;
    struct footprint footprint;
    uint64_t address; /* of the first lane */
    uint64_t span;    /* the bytes in a row that a thread touches with this and its neighbours */
};

typedef LIST(struct strided) strided_list;

static int by_pattern(const struct strided *a, const struct strided *b) {
    return a->event->value.array != b->event->value.array
               ? ORDER(a->event->value.array, b->event->value.array)
           : a->footprint.stride != b->footprint.stride
               ? ORDER(a->footprint.stride, b->footprint.stride)
               : ORDER(event_is_store(a->event), event_is_store(b->event));
}

static int by_pattern_and_address(const void *left, const void *right) {
    const struct strided *a = left, *b = right;
    return by_pattern(a, b)           ? by_pattern(a, b)
           : a->address != b->address ? ORDER((int64_t)a->address, (int64_t)b->address)
                                      : ORDER(a->event, b->event);
}

static void measure_spans(strided_list accesses) {
    LIST_SORT(accesses, by_pattern_and_address);
    for (size_t first = 0, end = 0; first < accesses.count; first = end) {
        const struct strided *start = &accesses.items[first];
        uint64_t span = 0;
        for (; end < accesses.count && !by_pattern(start, &accesses.items[end]) &&
               accesses.items[end].address - start->address <= span;
             end++) {
            const struct strided *next = &accesses.items[end];
            uint64_t reach = next->address - start->address + next->event->bytes;
            span = reach > span ? reach : span;
        }
        for (size_t i = first; i < end; i++)
            accesses.items[i].span = span;
    }
}

static strided_list strided_accesses(const struct warp_walk *walk) {
    enum { LEAST_SECTORS = 8, MOST_CONSTANT_STRIDE = 1 << 22 };
    strided_list accesses = {0};
    for (const struct event *event = walk->events.items;
         event && event < walk->events.items + walk->events.count; event++) {
        struct opcode opcode = event->instruction->opcode;
        /* Counters and flags are kept apart on purpose. */
        if (!event_is_in(event, SPACE_GLOBAL) || !event->value.lanes || opcode.is_ordered ||
            opcode.operation == OP_ATOMIC)
            continue;
        struct footprint footprint = footprint_of(event);
        if (footprint.sectors >= LEAST_SECTORS &&
            footprint.sectors >= 2 * footprint.needed_sectors && footprint.stride > event->bytes &&
            (footprint.stride <= MOST_CONSTANT_STRIDE || event->value.traits & HAS_GUESSED_STRIDE))
            LIST_ADD(accesses,
                     (struct strided){event, footprint, event->value.number + event->offset, 0});
    }
    measure_spans(accesses);
    return accesses;
}

/* A stride from a parameter may be large, as a row is, or small, as the increment of a BLAS
 * routine, the step of a convolution and the bytes of a pixel are. Something else walks along a
 * row, and its length is usually a bound. A convolution has a step in each dimension, and none is a
 * bound. */
static bool is_length_of_row(const struct warp_walk *walk, const struct strided *access) {
    const struct event *event = access->event;
    uint32_t traits = event->value.traits;
    bool is_bound = !(event->value.stride_parameters & ~walk->size_parameters);
    if (event->bytes == 1)
        return is_bound && traits & HAS_PLAIN_INDEX && !(traits & FROM_LOOP);
    return (traits & HAS_PLAIN_INDEX || access->span > event->bytes) &&
           (is_bound || event_is_store(event) || !(traits & IS_SCALED_TWICE));
}

/* False if the access is sound. */
static bool find_doubt(const struct warp_walk *walk, const struct strided *access,
                       enum flaw_doubt *doubt) {
    enum { WIDEST_ACCESS = 16, SERIOUS_SECTORS = 12, SERIOUS_FACTOR = 3 };
    const struct event *event = access->event;
    struct footprint footprint = access->footprint;
    uint32_t traits = event->value.traits;
    bool is_serious = footprint.sectors >= SERIOUS_SECTORS &&
                      footprint.sectors >= SERIOUS_FACTOR * footprint.needed_sectors;
    *doubt = is_serious ? DOUBT_NONE : DOUBT_MILD;
    if (traits & HAS_GUESSED_STRIDE) {
        if (!is_length_of_row(walk, access))
            *doubt = DOUBT_STRIDE_MAY_BE_SMALL;
        /* In a struct that describes a tensor, it mostly is. */
        return *doubt != DOUBT_STRIDE_MAY_BE_SMALL || !(traits & FROM_STRUCT);
    }
    if (access->span < footprint.stride)
        return true;
    if (footprint.stride <= WIDEST_ACCESS &&
        (!event_is_store(event) || footprint.stride == WIDEST_ACCESS))
        *doubt = DOUBT_ALL_BYTES_USED;
    return is_serious;
}

static struct flaw flaw_of(const struct strided *access) {
    const struct event *event = access->event;
    struct footprint footprint = access->footprint;
    return (struct flaw){FLAW_STRIDE,
                         .position = event->instruction->position,
                         .cause = event->value.array,
                         .cost = event->times * SECTOR_COST *
                                 (footprint.sectors - footprint.needed_sectors),
                         .is_store = event_is_store(event),
                         .bytes = event->bytes,
                         .stride = event->value.traits & HAS_GUESSED_STRIDE ? 0 : footprint.stride,
                         .sectors = footprint.sectors,
                         .needed_sectors = footprint.needed_sectors};
}

static double *waste_in(struct index *arrays, const struct flaw *flaw) {
    uint64_t key = hash_mix(flaw->cause, !flaw->doubt);
    double *waste = index_get(arrays, key);
    return waste ? waste : index_put(arrays, key, NEW(double));
}

void judge_strides(flaw_list *flaws, const struct warp_walk *walk, double total_cost) {
    static const double serious_in_all = 0.25, serious_in_array = 0.05, noticeable = 0.01;
    strided_list accesses = strided_accesses(walk);
    struct index arrays = {0};
    flaw_list found = {0};
    double waste = 0;
    FOR_EACH (access, accesses) {
        struct flaw flaw = flaw_of(&access);
        if (!find_doubt(walk, &access, &flaw.doubt))
            continue;
        *waste_in(&arrays, &flaw) += flaw.cost;
        waste += flaw.doubt ? 0 : flaw.cost;
        LIST_ADD(found, flaw);
    }
    FOR_EACH (flaw, found) {
        double share = *waste_in(&arrays, &flaw) / total_cost;
        if (!flaw.doubt && (waste / total_cost < serious_in_all || share < serious_in_array))
            flaw.doubt = DOUBT_SMALL;
        if (share >= noticeable)
            LIST_ADD(*flaws, flaw);
    }
}
