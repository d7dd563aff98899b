#include "gate/line_pairs.h"

enum { OLD, NOW, SIDES };

/* The lines without a partner that differ only in their text and their depth. */
struct kin {
    LIST(const struct nest_line *) sides[SIDES];
};

struct pairer {
    line_pairs pairs;
    LIST(struct kin *) kins;
    struct index kin_by_key;
};

static void add_alone(struct pairer *pairer, const struct nest_line *line, size_t side) {
    LIST_ADD(pairer->pairs,
             (struct line_pair){side == OLD ? line : NULL, side == NOW ? line : NULL});
}

static void add_to_kin(struct pairer *pairer, const struct nest_line *line, size_t side) {
    struct nest_line textless = *line;
    textless.is_inner = false;
    textless.place.code = line->follows_clock ? "clock" : "";
    struct kin *kin = index_get(&pairer->kin_by_key, nest_line_key(&textless));
    if (!kin)
        LIST_ADD(pairer->kins,
                 kin = index_put(&pairer->kin_by_key, nest_line_key(&textless), NEW(struct kin)));
    LIST_ADD(kin->sides[side], line);
}

/* The spreads add up in full, since the lines may vary together. */
static const struct nest_line *joined(const struct kin *kin, size_t side) {
    struct nest_line *whole = NEW(struct nest_line);
    FOR_EACH (line, kin->sides[side]) {
        whole->measure = line->measure;
        whole->follows_clock = line->follows_clock;
        whole->total += line->total;
        whole->start += line->start;
        whole->spread += line->spread;
        whole->burst += line->burst;
        whole->drift += line->drift;
        whole->is_inner |= line->is_inner;
        whole->ring.sum += line->ring.sum;
        whole->ring.rounds_hit += line->ring.rounds_hit;
        FOR_EACH (place, line->places)
            LIST_ADD(whole->places, place);
        FOR_EACH (call, line->calls)
            LIST_ADD(whole->calls, call);
    }
    return whole;
}

line_pairs line_pairs_of(const struct nest *old, const struct nest *now) {
    struct pairer pairer = {0};
    struct index paired = {0};
    FOR_EACH (line, old->lines) {
        const struct nest_line *same = index_get(&now->by_key, nest_line_key(line));
        if (same && index_add(&paired, nest_line_key(line)))
            LIST_ADD(pairer.pairs, (struct line_pair){line, same});
        else
            add_to_kin(&pairer, line, OLD);
    }
    FOR_EACH (line, now->lines)
        if (!index_get(&paired, nest_line_key(line)))
            add_to_kin(&pairer, line, NOW);
    FOR_EACH (kin, pairer.kins) {
        size_t side = kin->sides[OLD].count ? OLD : NOW;
        if (side == OLD && kin->sides[NOW].count)
            LIST_ADD(pairer.pairs, (struct line_pair){joined(kin, OLD), joined(kin, NOW)});
        else
            FOR_EACH (line, kin->sides[side])
                add_alone(&pairer, line, side);
    }
    return pairer.pairs;
}
