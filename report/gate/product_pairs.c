#include "gate/product_pairs.h"

enum { BY_CODE = 1, BY_FUNCTION = 2, BY_PART = 4, BY_CALLER = 8 };

static uint64_t key_of(const struct product_line *line, unsigned likeness) {
    uint64_t key = hash_text(likeness, likeness & BY_CODE ? line->place.code : "");
    key = hash_text(key, likeness & BY_FUNCTION ? line->place.function : "");
    key = hash_text(key, likeness & BY_CALLER ? line->caller : "");
    return hash_text(key, likeness & BY_PART ? line->part : "");
}

/* Moves the lines that have a like on the other side into pairs. */
static void pair_by(product_pairs *pairs, struct product_pair *left, unsigned likeness) {
    struct index by_key = {0};
    struct product_pair rest = {0};
    FOR_EACH (line, left->old)
        if (!index_get(&by_key, key_of(line, likeness)))
            index_put(&by_key, key_of(line, likeness), NEW(struct product_pair));
    FOR_EACH (line, left->now) {
        struct product_pair *pair = index_get(&by_key, key_of(line, likeness));
        if (pair && !pair->now.count)
            LIST_ADD(*pairs, pair);
        LIST_ADD(*(pair ? &pair->now : &rest.now), line);
    }
    FOR_EACH (line, left->old) {
        struct product_pair *pair = index_get(&by_key, key_of(line, likeness));
        LIST_ADD(*(pair->now.count ? &pair->old : &rest.old), line);
    }
    *left = rest;
}

product_pairs product_pairs_of(product_lines old, product_lines now) {
    static const unsigned likenesses[] = {BY_CALLER | BY_CODE | BY_FUNCTION | BY_PART,
                                          BY_CODE | BY_FUNCTION | BY_PART,
                                          BY_CODE | BY_PART,
                                          BY_FUNCTION | BY_PART,
                                          BY_PART,
                                          0};
    product_pairs pairs = {0};
    struct product_pair *left = NEW(struct product_pair);
    *left = (struct product_pair){old, now};
    for (size_t i = 0; i < COUNT_OF(likenesses); i++)
        pair_by(&pairs, left, likenesses[i]);
    if (left->old.count || left->now.count)
        LIST_ADD(pairs, left);
    return pairs;
}
