#include "rings.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/text.h"
#include "suite.h"
#include "timeline/schedule.h"

enum { OUT_OF_MEMORY = 2, MULTIPROCESSORS = 132 };

struct script *script_begin(void) {
    struct script *script = NEW(struct script);
    script->run = run_lasting(0);
    /* Any source file that a test writes is older than the run. */
    script->run->processes.items[0]->start_unix_ns = INT64_MAX;
    return script;
}

static struct site *new_site(struct run *run, const char *user_file, struct made_call made) {
    struct site *site = run_add(
        run, (struct calls){made.api, made.line, .amount = made.subject, .device = made.device});
    site->latencies.count = 0;
    site->direction = made.direction;
    site->multiprocessors = MULTIPROCESSORS;
    site->shape = (struct launch_shape){.grid = {made.subject, 1, 1}, .block = {256, 1, 1}};
    if (user_file)
        site->stack->frames.items[0].python_file = user_file;
    if (made.beneath) {
        struct stack *stack = NEW(struct stack);
        stack->has_python = true;
        LIST_ADD(stack->frames, *made.beneath);
        LIST_ADD(stack->frames, site->stack->frames.items[0]);
        site->stack = stack;
    }
    return site;
}

static struct site *site_of(struct script *script, struct made_call made) {
    uint64_t key = hash_mix(hash_text(made.line, made.api), (uint64_t)made.device);
    struct site *site = index_get(&script->sites, key);
    return site ? site
                : index_put(&script->sites, key, new_site(script->run, script->user_file, made));
}

static struct call call_at(const struct site *site, struct made_call made, uint64_t start_ns) {
    unsigned kind = !made.stream           ? STREAM_LEGACY
                    : made.stream < FREE_A ? STREAM_BLOCKING
                                           : STREAM_NON_BLOCKING;
    unsigned flags = kind << CALL_STREAM_SHIFT |
                     api_wait_of(site->api, made.direction,
                                 made.is_pageable ? MEMORY_PAGEABLE : MEMORY_PINNED, made.subject) |
                     (api_queues_work(site->api) ? CALL_QUEUES_WORK : 0) |
                     (made.is_pageable ? CALL_PAGEABLE : 0) |
                     (made.runs_out_of_memory ? CALL_FAILED : 0);
    unsigned kinds = count_kinds_of(site->api, site->attribute) |
                     (flags & CALL_WAIT_MASK ? 1U << COUNT_SYNC : 0);
    return (struct call){site,           start_ns,       made.ns,
                         made.subject,   made.thread,    made.stream,
                         (uint8_t)flags, (uint8_t)kinds, 0};
}

struct call lone_call(struct made_call made) {
    return call_at(new_site(run_lasting(0), NULL, made), made, 0);
}

/* The pair of events also holds the overhead that the reporter takes off again. */
static struct gpu_sample sample_of(const struct call *call, uint64_t gpu_ns) {
    uint64_t pair_ns = call_waits(call) ? WAITING_PAIR_NS : call->duration_ns + IDLE_PAIR_NS;
    return (struct gpu_sample){.site = call->site,
                               .subject = call->subject,
                               .start_ns = call->start_ns,
                               .call_ns = call->duration_ns,
                               .elapsed_ns = gpu_ns + pair_ns,
                               .gpu_start_ns = (int64_t)call->start_ns};
}

static void run_on_gpu(struct stream_model *gpu, struct call *call, uint64_t gpu_ns) {
    stream_model_await_events(gpu, call);
    if (call->flags & CALL_QUEUES_WORK)
        stream_model_queue(gpu, call,
                           &(struct work){.submitted_ns = call_submitted_ns(call, call->start_ns,
                                                                            call->duration_ns),
                                          .duration_ns = gpu_ns});
    stream_model_record_events(gpu, call);
    uint64_t free_ns = call_waits(call) ? stream_model_awaited(gpu, call).until_ns + WAKE_NS : 0;
    call->duration_ns += free_ns > call->start_ns ? free_ns - call->start_ns : 0;
}

static void count_call(struct site *site, const struct call *call) {
    if (site->calls++) {
        struct period last = site->timeline.items[site->timeline.count - 1];
        uint64_t last_ns = site->latencies.items[site->latencies.count - 1].ns;
        LIST_ADD(site->gaps, (struct bin){call->start_ns - last.start_ns - last_ns, 1});
    } else {
        site->shares.items[0].first_ns = call->duration_ns;
    }
    site->shares.items[0].total_ns = site->total_ns += call->duration_ns;
    site->max_ns = call->duration_ns > site->max_ns ? call->duration_ns : site->max_ns;
    site->amount_sum += call->subject;
    site->sampled++;
    site->pageable += (call->flags & CALL_PAGEABLE) != 0;
    if (call->flags & CALL_FAILED)
        site->errors++, site->first_error = OUT_OF_MEMORY;
    LIST_ADD(site->latencies, (struct bin){call->duration_ns, 1});
    LIST_ADD(site->timeline, (struct period){call->start_ns, 0, 1});
}

struct site *script_call(struct script *script, struct made_call made) {
    struct process *process = script->run->processes.items[0];
    struct site *site = site_of(script, made);
    struct call call = call_at(site, made, script->now_ns + made.after_ns);
    site->behind_work += script->gpu.done_ns > script->now_ns;
    run_on_gpu(&script->gpu, &call, made.gpu_ns);
    count_call(site, &call);
    LIST_ADD(process->calls, call);
    if (call.flags & CALL_QUEUES_WORK)
        LIST_ADD(process->gpu_samples, sample_of(&call, made.gpu_ns));
    process->wall_ns = script->now_ns = call_end_ns(&call);
    return site;
}

void script_launch(struct script *script, uint32_t line, uint64_t gpu_ns) {
    script_call(script, (struct made_call){"cudaLaunchKernel", line, .ns = 5 * US, .gpu_ns = gpu_ns,
                                           .subject = 1024});
}

void script_sync(struct script *script, uint32_t line) {
    script_call(script, (struct made_call){"cudaDeviceSynchronize", .line = line});
}

struct report *script_report(struct script *script) {
    return run_report(script->run);
}

const char *source_write(const char *folder_name, const char *text) {
    char root[] = "/tmp/cudaspy-unit-XXXXXX";
    CU_ASSERT_FATAL(mkdtemp(root) != NULL);
    const char *path = arena_format("%s/%s/code.py", root, folder_name);
    FILE *file = mkdir(path_parent(path), S_IRWXU) == 0 ? fopen(path, "w") : NULL;
    CU_ASSERT_FATAL(file && fputs(text, file) >= 0 && fclose(file) == 0);
    return path;
}

void source_remove(const char *path) {
    const char *folder = path_parent(path);
    CU_ASSERT(unlink(path) == 0 && rmdir(folder) == 0 && rmdir(path_parent(folder)) == 0);
}
