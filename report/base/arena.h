/* Memory that is given back all at once, and lists that live in it. */
#pragma once

#include <stddef.h>

/* Zeroed. Ends the program when memory runs out. */
void *arena_allocate(size_t bytes);
char *arena_copy(const char *text, size_t length);
char *arena_string(const char *text);
char *arena_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A point in the arena's history. All zeroes is its beginning. */
struct arena_mark {
    struct block *block;
    size_t used;
    struct deferred *deferred;
};

struct arena_mark arena_mark(void);

/* Gives back all that was allocated, and releases all that was deferred, since the mark. */
void arena_release(struct arena_mark mark);

/* For what is not the arena's memory, such as an open file. */
void arena_defer(void (*release)(void *), void *resource);

#define NEW(type) ((type *)arena_allocate(sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)arena_allocate(sizeof(type) * (count)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* All zeroes is an empty list. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
    }

#define LIST_ADD(list, ...)                                                                        \
    do {                                                                                           \
        (list).items = list_make_room((list).items, (list).count, sizeof *(list).items);           \
        (list).items[(list).count] = __VA_ARGS__;                                                  \
        (list).count++;                                                                            \
    } while (0)

/* `item` is a copy of each element in turn; `break` and `continue` work as usual. */
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name that is being declared.
#define FOR_EACH(item, list)                                                                       \
    for (size_t item##_index = 0, item##_done = 0; !item##_done && item##_index < (list).count;    \
         item##_index++)                                                                           \
        for (__typeof__(*(list).items) item = (list).items[item##_index];                          \
             (item##_done = !item##_done);)
// NOLINTEND(bugprone-macro-parentheses)

#define LIST_SORT(list, compare)                                                                   \
    list_sort((list).items, (list).count, sizeof *(list).items, compare)

/* For comparison functions. */
#define ORDER(left, right) (((left) > (right)) - ((left) < (right)))

static inline int doubles_ascending(const void *left, const void *right) {
    return ORDER(*(const double *)left, *(const double *)right);
}

void *list_make_room(void *items, size_t count, size_t item_size);
void list_sort(void *items, size_t count, size_t item_size,
               int (*compare)(const void *, const void *));

typedef LIST(const char *) string_list;
