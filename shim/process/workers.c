#include "process/workers.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/files.h"
#include "common/runs.h"
#include "env/config.h"
#include "env/run_leader.h"
#include "store/store.h"

/* A signal handler's stack may be small. Pages that are not touched cost nothing. */
static struct workers workers;
static struct {
    char folder[PATH_MAX], tag[16];
    const char *own_name;
    size_t text_bytes;
    char text[1 << 20];
} search;

/* A profile that is lost or cut short has none, and the reporter says so. */
static uint32_t verdict_of(int folder, const char *name) {
    struct profile_header header;
    int file = openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return VERDICT_NONE;
    bool is_whole = read(file, &header, sizeof header) == sizeof header;
    close(file);
    return is_whole && header.flags & PROFILE_FINISHED ? header.verdict : VERDICT_PENDING;
}

static void add_unjudged(const char *name) {
    char *path = search.text + search.text_bytes;
    if (workers.unjudged_count == UNJUDGED_MAX_COUNT ||
        search.text_bytes + PATH_MAX > sizeof search.text ||
        !path_format(path, "%s/%s", search.folder, name)) {
        workers.is_incomplete = true;
        return;
    }
    workers.unjudged[workers.unjudged_count++] = path;
    search.text_bytes += strlen(path) + 1;
}

static void consider(int folder, const char *name, void *unused) {
    (void)unused;
    if (!runs_is_profile_name(name) || !strstr(name, search.tag) ||
        strcmp(name, search.own_name) == 0)
        return;
    uint32_t verdict = verdict_of(folder, name);
    int status = (int)verdict - VERDICT_GIVEN;
    if (verdict == VERDICT_PENDING)
        add_unjudged(name);
    workers.unpassed_count += status > 0;
    workers.status = status > workers.status ? status : workers.status;
}

const struct workers *workers_of_run(void) {
    if (!config_has_gate() || !run_is_led_here())
        return &workers;
    struct run_identity run = run_identify();
    bool has_folder = *config.output ? path_format(search.folder, "%s", config.output)
                                     : runs_find(search.folder, config.temporary, &run);
    int folder = has_folder ? open(search.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder < 0)
        return &workers;
    snprintf(search.tag, sizeof search.tag, "-%08x-", runs_tag(run.name));
    const char *own = store_path();
    search.own_name = own ? path_basename(own) : "";
    folder_visit(folder, consider, NULL);
    close(folder);
    return &workers;
}
