#include "common/command_line.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "common/hash.h"

struct words {
    const char *next, *end;
};

/* NULL after the last. */
static const char *take(struct words *words) {
    const char *word = words->next < words->end ? words->next : NULL;
    words->next += word ? strlen(word) + 1 : 0;
    return word;
}

static void append(char *text, const char *word) {
    size_t length = strlen(text);
    if (word && *word)
        snprintf(text + length, COMMAND_LINE_BYTES - length, " %s", word);
}

/* Options may be run together, as in -um, and a value may be the rest of its word. */
static void append_python_script(char *text, struct words words) {
    for (const char *word; (word = take(&words)) && strcmp(word, "-") != 0;) {
        if (*word != '-' || strcmp(word, "--") == 0) {
            append(text, *word == '-' ? take(&words) : word);
            return;
        }
        if (strcmp(word, "--check-hash-based-pycs") == 0)
            take(&words);
        else if (word[1] == '-') /* The next word may be its value. */
            return;
        const char *letter = word[1] == '-' ? NULL : strpbrk(word, "cmWX");
        const char *value = !letter ? NULL : letter[1] ? letter + 1 : take(&words);
        if (letter && (*letter == 'c' || *letter == 'm')) {
            append(text, *letter == 'c' ? "-c" : "-m");
            append(text, *letter == 'c' ? NULL : value);
            return;
        }
    }
}

static void append_script(char *text, struct words words, const char *suffix) {
    for (const char *word; (word = take(&words));) {
        const char *dot = strrchr(word, '.');
        if (*word != '-' && dot && strcmp(dot, suffix) == 0 && !strpbrk(word, "=: ")) {
            append(text, word);
            return;
        }
    }
}

/* As python3.13t is for python. */
static bool is_version_of(const char *program, const char *name) {
    size_t length = strlen(name);
    return strncmp(program, name, length) == 0 &&
           (!program[length] || strspn(program + length, "0123456789"));
}

void command_line_shorten(char *text, const char *words, size_t length) {
    static const char *const interpreters[][2] = {
        {"julia", ".jl"}, {"java", ".jar"}, {"node", ".js"}, {"dotnet", ".dll"},
        {"ruby", ".rb"},  {"perl", ".pl"},  {"lua", ".lua"}, {"luajit", ".lua"}};
    struct words rest = {words, words + length};
    take(&rest);
    /* A program that sets its title puts all of that in the first word. */
    size_t kept = access(words, F_OK) == 0 ? strlen(words) : strcspn(words, " ");
    snprintf(text, COMMAND_LINE_BYTES, "%.*s", (int)kept, words);
    if (is_version_of(path_basename(words), "python") ||
        is_version_of(path_basename(words), "pypy"))
        append_python_script(text, rest);
    for (size_t i = 0; i < sizeof interpreters / sizeof *interpreters; i++)
        if (is_version_of(path_basename(words), interpreters[i][0]))
            append_script(text, rest, interpreters[i][1]);
}

uint32_t command_line_digest(const char *line, const char *folder) {
    struct statx status = {0};
    statx(AT_FDCWD, folder, 0, STATX_INO | STATX_BTIME, &status);
    uint64_t key = hash_mix(status.stx_ino,
                            (uint64_t)status.stx_btime.tv_sec << 30 | status.stx_btime.tv_nsec);
    return (uint32_t)hash_mix(key, hash_text(key, line));
}
