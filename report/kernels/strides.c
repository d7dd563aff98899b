/* Judges the accesses to global memory by the 32-byte sectors that a warp touches. */
#include "base/index.h"
#include "kernels/judge.h"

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

/* In image[y * width + x].red, the width parts the rows of a warp, but not its neighbours. */
static bool has_guessed_stride(const struct event *access) {
    const struct value *address = &access->value;
    return address->traits & HAS_GUESSED_STRIDE &&
           (address->traits & HAS_GUESSED_STEP || !value_parts_first_lanes(address));
}

/* Flags are kept apart. Atomics on one sector would wait for each other. */
static bool is_apart_on_purpose(const struct event *access) {
    struct opcode opcode = access->instruction->opcode;
    return opcode.is_ordered || opcode.operation == OP_ATOMIC;
}

static strided_list strided_accesses(const struct warp_walk *walk) {
    enum { LEAST_SECTORS = 8, MOST_CONSTANT_STRIDE = 1 << 22 };
    strided_list accesses = {0};
    for (const struct event *event = walk->events.items;
         event && event < walk->events.items + walk->events.count; event++) {
        if (!event_is_in(event, SPACE_GLOBAL) || !event->value.lanes || is_apart_on_purpose(event))
            continue;
        struct footprint footprint = footprint_of(event);
        if (footprint.sectors >= LEAST_SECTORS &&
            footprint.sectors >= 2 * footprint.needed_sectors && footprint.stride > event->bytes &&
            (footprint.stride <= MOST_CONSTANT_STRIDE || has_guessed_stride(event)))
            LIST_ADD(accesses,
                     (struct strided){event, footprint, event->value.number + event->offset, 0});
    }
    measure_spans(accesses);
    return accesses;
}

/* A stride from a parameter may be large, as a row is, or small, as the increment of a BLAS
 * routine, the step of a convolution and the bytes of a pixel are. Something else walks along a
 * row, and its length is usually a bound. A convolution has a step in each dimension: the same one,
 * or two that are no bounds. */
static bool is_length_of_row(const struct warp_walk *walk, const struct strided *access) {
    const struct event *event = access->event;
    uint32_t traits = event->value.traits;
    bool is_bound = !(event->value.stride_parameters & ~walk->size_parameters);
    if (traits & IS_WINDOW)
        return false;
    if (event->bytes == 1)
        return is_bound && traits & HAS_PLAIN_INDEX && !(traits & FROM_LOOP);
    /* A struct that describes an array of vectors has their size as its stride. */
    bool reads_on = access->span > event->bytes && (is_bound || !(traits & FROM_STRUCT));
    return (traits & HAS_PLAIN_INDEX || reads_on) &&
           (is_bound || event_is_store(event) || !(traits & IS_SCALED_TWICE));
}

/* Doubles can waste only half of their sectors in a block of 16x16, but each lane that has a cache
 * line to itself still costs a turn of the cache. */
static bool is_serious(const struct strided *access) {
    enum { SERIOUS_SECTORS = 12, SERIOUS_FACTOR = 3, LINE_BYTES = 128 };
    struct footprint footprint = access->footprint;
    return footprint.sectors >= SERIOUS_SECTORS &&
           (footprint.sectors >= SERIOUS_FACTOR * footprint.needed_sectors ||
            (footprint.stride >= LINE_BYTES && access->event->bytes <= sizeof(double)));
}

/* False if the access is sound. */
static bool find_doubt(const struct warp_walk *walk, const struct strided *access,
                       enum flaw_doubt *doubt) {
    enum { WIDEST_ACCESS = 16 };
    const struct event *event = access->event;
    struct footprint footprint = access->footprint;
    uint32_t traits = event->value.traits;
    bool walks_along_row = traits & FROM_LOOP && access->span > event->bytes;
    *doubt = is_serious(access) ? DOUBT_NONE : DOUBT_MILD;
    if (has_guessed_stride(event)) {
        if (!is_length_of_row(walk, access))
            *doubt = DOUBT_STRIDE_MAY_BE_SMALL;
        else if (traits & IS_DIAGONAL && !walks_along_row)
            *doubt = DOUBT_DIAGONAL;
        /* In a struct that describes a tensor, it mostly is. */
        return *doubt != DOUBT_STRIDE_MAY_BE_SMALL || !(traits & FROM_STRUCT);
    }
    if (access->span < footprint.stride)
        return true;
    if (footprint.stride <= WIDEST_ACCESS &&
        (!event_is_store(event) || footprint.stride == WIDEST_ACCESS))
        *doubt = DOUBT_ALL_BYTES_USED;
    return is_serious(access);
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
                         .is_in_loop = event->loop->header,
                         .bytes = event->bytes,
                         .stride = has_guessed_stride(event) ? 0 : footprint.stride,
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
    double clear_waste = 0, all_waste = 0;
    FOR_EACH (access, accesses) {
        struct flaw flaw = flaw_of(&access);
        if (!find_doubt(walk, &access, &flaw.doubt))
            continue;
        *waste_in(&arrays, &flaw) += flaw.cost;
        clear_waste += flaw.doubt ? 0 : flaw.cost;
        all_waste += flaw.cost;
        LIST_ADD(found, flaw);
    }
    FOR_EACH (flaw, found) {
        double share = *waste_in(&arrays, &flaw) / total_cost;
        if (!flaw.doubt && (all_waste / total_cost < serious_in_all || share < serious_in_array))
            flaw.doubt = DOUBT_SMALL;
        else if (!flaw.doubt && clear_waste / total_cost < serious_in_all)
            flaw.doubt = DOUBT_MILD;
        if (share >= noticeable)
            LIST_ADD(*flaws, flaw);
    }
}
