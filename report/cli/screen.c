#include "cli/screen.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/fail.h"
#include "common/nanoseconds.h"

static bool draws_in_place, reads_keys, has_shown;
static struct termios usual_modes;
static volatile sig_atomic_t is_ended;

static void note_end(int number) {
    (void)number;
    is_ended = true;
}

static void restore_modes(void) {
    tcsetattr(STDIN_FILENO, TCSANOW, &usual_modes);
}

void screen_open(void) {
    const char *terminal = getenv("TERM");
    draws_in_place = isatty(STDOUT_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    reads_keys = draws_in_place && tcgetpgrp(STDIN_FILENO) == getpgrp() &&
                 tcgetattr(STDIN_FILENO, &usual_modes) == 0;
    signal(SIGINT, note_end);
    signal(SIGTERM, note_end);
    if (!reads_keys)
        return;
    struct termios modes = usual_modes;
    modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    atexit(restore_modes);
    tcsetattr(STDIN_FILENO, TCSANOW, &modes);
}

size_t screen_lines(void) {
    enum { USUAL_LINES = 24 };
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    /* The cursor rests on the last. */
    return !draws_in_place ? SIZE_MAX : (size.ws_row ? size.ws_row : USUAL_LINES) - 1U;
}

/* Long lines are cut rather than wrapped, and nothing is cleared but what is drawn over. So it does
 * not flicker, and the last picture stays when the command ends. */
static void draw(const char *text) {
    fputs(has_shown ? "\033[H\033[?7l" : "\033[H\033[2J\033[?7l", stdout);
    for (size_t lines = screen_lines(); *text && lines; lines--) {
        size_t length = strcspn(text, "\n");
        printf("\033[K%.*s\n", (int)length, text);
        text += length + (text[length] == '\n');
    }
    fputs("\033[J\033[?7h", stdout);
}

void screen_show(const char *text) {
    if (draws_in_place)
        draw(text);
    else
        printf("%s%s", has_shown ? "\n" : "", text);
    has_shown = true;
    if (fflush(stdout) != 0)
        fail("cannot write: %s", strerror(errno));
}

bool screen_wait(uint64_t until_ns) {
    enum { MS = 1000 * 1000, LONGEST_POLL_MS = 1000 };
    do {
        uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
        uint64_t ms = until_ns > now_ns ? (until_ns - now_ns + MS - 1) / MS : 0;
        struct pollfd keys = {reads_keys ? STDIN_FILENO : -1, POLLIN, 0};
        char key;
        if (!is_ended && poll(&keys, 1, ms < LONGEST_POLL_MS ? (int)ms : LONGEST_POLL_MS) > 0 &&
            (read(STDIN_FILENO, &key, 1) != 1 || key == 'q'))
            is_ended = true;
    } while (!is_ended && clock_ns(CLOCK_MONOTONIC) < until_ns);
    return !is_ended;
}
