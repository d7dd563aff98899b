/* A run as the reporter sees it: its processes' profiles, merged, with times in nanoseconds.
 * Once it is complete, nothing changes it. */
#pragma once

#include "base/index.h"
#include "common/api.h"
#include "common/format.h"
#include "profile/latency.h"
#include "profile/memory.h"

/* An executable or library, shared by all processes that loaded the same build of it. */
struct binary {
    const char *path;
    struct file_identity identity;
    uint32_t flags;  /* enum module_flag */
    bool has_frames; /* Some stack or kernel has an address in it. */
};

/* A frame as it was recorded: a return address, or a Python line. */
struct raw_frame {
    const struct binary *binary; /* NULL for Python and for generated code */
    uint64_t address;
    const char *python_file, *python_function;
    uint32_t python_line;
};

struct stack {
    LIST(struct raw_frame) frames; /* innermost first, both languages in their true order */
    enum stack_end end;
    bool has_python;
    /* On one of PyTorch's autograd threads, the stack that called backward(); or NULL. */
    const struct stack *caller;
    const struct process *first_process; /* that had this stack */
    /* On one of XLA's threads, the Python stack that mostly came just before; or NULL. */
    const struct stack *driver;
    /* The first that differs from it only in the Python interpreter's own frames, which change as
     * that specialises its code; or NULL. */
    const struct stack *twin;
    bool is_sampled; /* Its innermost frame makes no call. */
};

struct kernel {
    const char *symbol;
    struct raw_frame stub;
};

typedef LIST(const struct site *) site_list;

/* One piece of work in a graph: the call that was captured, or that added a kernel's node. */
struct graph_member {
    const struct site *site;
    const struct kernel *kernel;
};

/* The matrix products of one kind and shape; see struct product_record. */
struct product {
    site_list sites; /* distinct; the first has it among its products */
    const struct api *api;
    struct product_kind kind;
    uint64_t sizes[PRODUCT_SIZES];
    uint32_t varied_sizes;
    uint32_t order;        /* in which the shapes first came, in their process */
    uint64_t direct_calls; /* those that were not captured */
    double flops;          /* of a mean call */
};

typedef LIST(const struct product *) product_list;

/* See struct device_code_record. */
struct kept_code {
    const char *bytes; /* A NUL follows them. */
    size_t size;
};

/* What an executable graph holds. */
struct graph_contents {
    LIST(struct graph_member) nodes;
    product_list products;
    bool is_inexact; /* as in struct graph_record */
};

/* A stream that waits for an event before a call's work, or records one after it. */
struct edge {
    uint32_t event; /* as in a call's `subject` */
    uint16_t stream;
    uint8_t flags; /* only the stream's kind, as in a call's */
    bool is_wait;
    bool is_last; /* of its call */
};

/* One call, from the ring. Times count from the start of its process. */
struct call {
    const struct site *site;
    uint64_t start_ns, duration_ns;
    uint32_t subject; /* as in struct call_entry */
    uint16_t thread, stream;
    uint8_t flags;       /* enum call_flag */
    uint8_t kinds;       /* a bit for each enum count_kind */
    uint32_t first_edge; /* among its process's, from 1; 0 if it has none */
};

static inline uint64_t call_end_ns(const struct call *call) {
    return call->start_ns + call->duration_ns;
}

/* A pair of events around one call; see struct gpu_sample_entry. */
struct gpu_sample {
    const struct site *site;
    uint32_t subject, gpu_clock;
    uint64_t start_ns, call_ns, elapsed_ns;
    int64_t gpu_start_ns;
    uint64_t ending_ns; /* that the host took to record the second event; 0 if unknown */
};

/* One piece of a call's work, as CUPTI timed it. */
struct activity {
    uint64_t call_start_ns, start_ns, end_ns;
    const struct site *launch;  /* the call's */
    struct graph_member origin; /* the same, or for a graph the node's */
    uint16_t thread;
    uint8_t kind;     /* enum activity_kind */
    bool is_unlisted; /* The graph's contents lack it, so its site is a copy of the launch's. */
};

enum { UNKNOWN_THREAD = UINT16_MAX };

/* See struct host_sample_entry. */
struct host_sample {
    uint64_t start_ns;
    const struct stack *native, *python, *holder;
    uint32_t weight_us;
    uint16_t thread, round; /* The first is unknown for one that makes no CUDA call. */
    uint8_t state, flags;
};

/* See struct census_entry. */
struct head_count {
    uint64_t start_ns, ns;
    struct crowd own, workers;
    uint32_t cores;
};

/* Calls of one site within one entry of a region. */
struct site_calls {
    const struct site *site;
    uint64_t calls;
};

struct region_entry {
    uint64_t start_ns, end_ns;
    uint32_t counts[COUNT_KINDS];
};

/* All entries of the ranges with one name, in one process. */
struct region {
    const char *name;
    const struct process *process;
    uint64_t entries, total_ns;
    uint64_t counts[COUNT_KINDS], most[COUNT_KINDS];
    struct round_maxima rounds;
    LIST(struct site_calls) worst[COUNT_KINDS]; /* who made the calls in the entry with the most */
    LIST(struct region_entry) recent;           /* the latest entries, earliest first */
};

/* What a device's number stands for. */
struct card {
    int device;
    const char *name;  /* empty if unknown */
    uint64_t identity; /* equal in all processes; 0 if unknown */
    /* These are as in struct device_record. */
    uint32_t threads_per_multiprocessor, bus_bytes_per_us;
    uint32_t capability, multiprocessors, memory_bus_bits, clock_khz, memory_clock_khz;
};

struct process {
    const char *path, *host, *run_name;
    const char *command;       /* to be shown */
    const char *whole_command; /* NULL unless the profile has it; it may hold secrets */
    int pid, rank;
    uint32_t rank_count; /* 0 if unknown */
    uint32_t flags;      /* enum profile_flag */
    uint32_t features;   /* enum profile_feature */
    uint64_t start_unix_ns, wall_ns, dropped_calls;
    uint64_t slow_path_ns, sampled_calls, sampled_ns; /* the shim's own time */
    uint64_t skipped_ns; /* what `--last` has cut off its start, by which that start has moved */
    const struct process *uncut; /* and a copy from before that, with sites of its own */
    bool is_running; /* known only to `--last` and `top`; `wall_ns` then lasts until now */
    LIST(struct site *) sites;
    LIST(struct region *) regions;
    LIST(struct card) cards;
    LIST(const struct kept_code *) device_code;
    LIST(struct space *) spaces;
    const char *driver_text; /* as in the header */

    /* By their starts. No call that belongs in the ring is missing between the first and the last.
     */
    LIST(struct call) calls;
    LIST(struct edge) edges;
    bool has_lost_calls; /* Earlier ones have left the ring. */

    /* The times of these do not move with `skipped_ns`. */
    LIST(struct gpu_sample) gpu_samples;
    LIST(struct activity) activities; /* by the starts of their calls, and then by their own */
    LIST(struct host_sample) host_samples;
    LIST(struct head_count) head_counts;
    LIST(struct level) levels; /* the latest, by their starts */
    uint32_t host_flags;
    enum sampling_problem sampling_problem;
    enum exact_state exact_state;
    uint32_t exact_status;
};

typedef LIST(const struct process *) process_list;

static inline uint64_t process_end_unix_ns(const struct process *process) {
    return process->start_unix_ns + process->wall_ns;
}

static inline bool process_has_gpu_time(const struct process *process) {
    return process->gpu_samples.count || process->activities.count;
}

/* All zeroes if it is unknown. */
static inline struct card process_card(const struct process *process, int device) {
    FOR_EACH (card, process->cards)
        if (card.device == device)
            return card;
    return (struct card){0};
}

/* Whether the ring is why its calls begin late. What `--last` has cut off is no loss. */
static inline bool process_shows_loss(const struct process *process) {
    return process->has_lost_calls && !process->skipped_ns;
}

/* Time that one thread table spent at a site. */
struct thread_share {
    uint32_t table;
    uint64_t total_ns, first_ns;
};

/* `calls` that began within `width_ns` from `start_ns` into their process. */
struct period {
    uint64_t start_ns, width_ns, calls;
};

/* What a site stands for that is no CUDA call, but a stack at which the host was sampled. */
struct host_activity {
    enum host_state state;
    bool awaits_input, awaits_gpu;
    const struct stack *waiter; /* where the site's stack is that of the GIL's holder; or NULL */
    const struct site *like;    /* the first with its line and state */
};

/* All calls in one process with one API, stack and set of key arguments. The counters are those
 * of struct site_record. */
struct site {
    const struct process *process;
    const struct api *api;
    const struct stack *stack;
    int device;         /* the one that the call names, or else its thread's */
    uint32_t attribute; /* what a query asks for, or in which context */
    enum api_direction direction;
    const struct kernel *kernel;
    const struct graph_contents *graph; /* that a graph launch runs; NULL if that is unknown */
    bool is_inferred;                   /* recognised by the driver calls beneath it */
    /* If it is set, the site is in no process's list, and has no calls. */
    const struct host_activity *host;

    const struct site *cause; /* the creation, copy or NVML start that these calls follow up */
    site_list follow_ups;     /* the builds, destructions or syncs that follow these */

    uint64_t calls, errors, threads;
    uint64_t same_arguments, interleaved, behind_work, covered_waits, recreated, sampled, pageable;
    uint64_t captured, syncs;
    const struct round_maxima *rounds; /* of the first thread table that made calls; or NULL */
    uint32_t first_error;              /* the status of the first call that failed, and its start */
    uint64_t first_error_ns;
    uint64_t first_ns, last_ns; /* its start and its end; they do not move with `skipped_ns` */
    uint64_t total_ns, max_ns;
    uint64_t amount_sum, amount_min, amount_max;
    struct launch_shape shape;
    uint32_t multiprocessors;
    struct occupancy occupancy;
    product_list products;
    distribution latencies, gaps;
    LIST(struct thread_share) shares;
    LIST(struct period) timeline;
};

/* On one of PyTorch's autograd threads, with a known caller. */
static inline bool site_is_in_backward_pass(const struct site *site) {
    return site->stack && site->stack->caller;
}

/* Its calls that gave a GPU work, and so neither failed nor were captured. */
static inline uint64_t site_work_calls(const struct site *site) {
    uint64_t idle_calls = site->errors + site->captured;
    return api_queues_work(site->api) && site->calls > idle_calls ? site->calls - idle_calls : 0;
}

struct api_total {
    const struct api *api;
    uint64_t calls, errors;
    uint64_t timed_calls, inferred_calls, total_ns, max_ns;
    distribution latencies;
};

struct cache_use {
    uint32_t attribute;
    uint64_t served;
};

/* What `--last` has asked for and got. All zeroes is the whole run. */
struct recent_past {
    uint64_t asked_ns, covered_ns;
    bool is_cut;        /* The run had earlier calls. */
    bool is_ring_short; /* Some process has lost calls that were asked for. */
    bool lacks_entries; /* Some region may have had more entries than it keeps. */
};

struct run {
    LIST(struct process *) processes;
    LIST(const struct binary *) binaries;
    LIST(struct api_total *) apis; /* costliest first, once the run is complete */
    LIST(struct cache_use) cache;
    uint32_t flags; /* of any process */
    uint64_t dropped_calls;
    bool is_still_running; /* known only to `cudaspy run` */
    struct recent_past recent;
    size_t lost_profiles, superseded_profiles, skipped_records;
    string_list unreadable; /* each profile that was left out for that, with the cause */
    string_list notices;    /* on how it was loaded */
    struct index known;     /* strings, APIs, binaries, stacks, kernels and totals */
};

struct api_total *run_api_total(struct run *run, const struct api *api);

/* For a process that has been cut: removes the sites that are left without a call. */
void process_drop_idle_sites(struct process *process);

enum { ALL_THREADS = -1 };

/* With sites of its own, and in its ring only the calls of that thread. */
struct process *process_copy(const struct process *process, int thread);

/* Has the whole command lines be shown, where the profiles hold them. */
void run_show_arguments(struct run *run);

/* Call once, after the last profile has been added. */
void run_complete(struct run *run);

/* A run of one process out of a complete run. Its APIs are unsorted, and lack the calls that are
 * too cheap to time, which have no site. */
struct run *run_of_process(struct process *process);

uint64_t run_calls_but_getters(const struct run *run);

/* False if some were lost, or a profile is from before they were recorded. */
bool run_has_all_products(const struct run *run);

/* False if that was switched off, or a profile is from before it was done. */
bool run_tracks_memory(const struct run *run);

uint64_t run_rank_count(const struct run *run);

process_list run_processes(const struct run *run);
site_list run_sites(const struct run *run);

/* A copy, earliest first. */
process_list processes_by_start(process_list processes);

/* The time during which at least one of these processes ran. */
uint64_t processes_span_ns(process_list processes);

/* Call this before going through its ring. In a large run, it lets those of the others leave
 * memory.
 */
void process_take_turn(const struct process *process);

/* Whether its calls come from an interpreter whose frames could not be read. */
bool process_has_unknown_python(const struct process *process);

/* The place in its ring of the first call that begins then or later. */
size_t process_first_call_from(const struct process *process, uint64_t time_ns);

/* The same for its samples of the host. */
size_t process_first_sample_from(const struct process *process, uint64_t time_ns);

/* How many of its calls gave a GPU work. */
uint64_t process_work_calls(const struct process *process);

/* "rank 3 on node7", or "pid 4711 on node7". */
const char *process_label(const struct process *process);
