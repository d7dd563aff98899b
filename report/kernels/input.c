#include "kernels/input.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/arena.h"
#include "common/nanoseconds.h"

enum { BUFFER_BYTES = 1 << 18, NS_PER_MS = 1000 * 1000 };

struct input *input_open(int file, uint64_t deadline_ns) {
    struct input *input = NEW(struct input);
    *input = (struct input){file, deadline_ns, .buffer = arena_allocate(BUFFER_BYTES + 1)};
    input->next = input->end = input->buffer;
    input_advance(input);
    return input;
}

void input_refuse(struct input *input, const char *problem) {
    input->problem = input->problem || input->is_late ? input->problem : problem;
    input->has_ended = true;
    input->next = input->end;
    input->line = NULL;
}

static bool is_ready_in_time(const struct input *input) {
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    return now_ns < input->deadline_ns &&
           poll(&(struct pollfd){input->file, POLLIN, 0}, 1,
                (int)((input->deadline_ns - now_ns) / NS_PER_MS) + 1) != 0;
}

static void refill(struct input *input) {
    size_t kept = (size_t)(input->end - input->next);
    input->next = memmove(input->buffer, input->next, kept);
    input->end = input->next + kept;
    input->is_late = input->deadline_ns && !is_ready_in_time(input);
    ssize_t count = input->is_late ? -1 : read(input->file, input->end, BUFFER_BYTES - kept);
    if (count < 0 && (input->is_late || errno != EINTR)) {
        input_refuse(input, "it cannot be read");
    } else if (count > 0 && memchr(input->end, '\0', (size_t)count)) {
        input_refuse(input, "it is not text");
    } else if (count >= 0) {
        input->end += count;
        input->bytes += (uint64_t)count;
        input->has_ended = !count;
    }
}

/* Only the list that initialises a large array is longer than the buffer. */
static char *end_of_piece(struct input *input) {
    char *comma = memrchr(input->next, ',', BUFFER_BYTES);
    if (!comma)
        input_refuse(input, "a line is too long");
    return comma;
}

char *input_advance(struct input *input) {
    char *end;
    while (!(end = memchr(input->next, '\n', (size_t)(input->end - input->next))) &&
           !input->has_ended && input->end - input->next < BUFFER_BYTES)
        refill(input);
    if (input->next == input->end)
        return input->line = NULL;
    input->line_number += end || input->has_ended;
    end = end ? end : input->has_ended ? input->end : end_of_piece(input);
    if (!end)
        return NULL;
    *end = '\0';
    input->line = input->next;
    input->next = end + (end < input->end);
    return input->line;
}
