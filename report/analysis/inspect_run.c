#include "analysis/inspect_run.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/heavy_kernels.h"
#include "analysis/inspect_files.h"
#include "base/text.h"
#include "common/nanoseconds.h"
#include "engine/busy_finding.h"
#include "engine/kernel_traces.h"
#include "frames/origin.h"
#include "frames/source.h"
#include "kernels/cuobjdump.h"
#include "kernels/fatbins.h"
#include "kernels/kept_code.h"
#include "symbols/names.h"

static const struct binary nowhere = {.path = "code compiled at run time"};

/* A dependency's kernels get only notes, and so less of the user's time. */
enum { BUDGET_NS = 900 * 1000 * 1000, DEPENDENCY_BUDGET_NS = 500 * 1000 * 1000, NAME_WIDTH = 40 };

/* The device code that one start of cuobjdump reads. */
struct unit {
    struct image *image;
    struct fatbin fatbin;    /* empty for the whole file */
    struct kept_kernel kept; /* for code that is in no file */
    struct device_code code;
    bool is_read;
    struct dump_outcome outcome;
};

struct located_kernel {
    const struct heavy_kernel *heavy;
    const char *name, *symbol;
    struct unit *unit; /* NULL if it was not found */
};

/* Kernels that were left out for one reason. */
struct omission {
    const char *reason, *names;
};

struct inspector {
    const struct run *run;
    struct symbolizer *symbolizer;
    uint64_t start_ns;
    struct index units, omitted;
    LIST(struct omission *) omissions;
    struct inspection *inspection;
};

static void omit(struct inspector *inspector, const char *kernel, const char *reason) {
    const char *name = text_shorten(text_printable(name_unqualified(kernel)), NAME_WIDTH);
    if (!index_add(&inspector->omitted, hash_text(hash_text(0, reason), name)))
        return;
    FOR_EACH (omission, inspector->omissions) {
        if (strcmp(omission->reason, reason) == 0) {
            omission->names = text_join(omission->names, ", ", name);
            return;
        }
    }
    struct omission *added = NEW(struct omission);
    *added = (struct omission){reason, name};
    LIST_ADD(inspector->omissions, added);
}

static uint64_t deadline_ns(const struct inspector *inspector, const struct binary *binary) {
    enum origin origin = binary == &nowhere
                             ? ORIGIN_USER
                             : origin_of(&inspector->symbolizer->ownership,
                                         &(struct frame){.module = binary->path}, binary, false);
    return inspector->start_ns + (origin == ORIGIN_USER ? BUDGET_NS : DEPENDENCY_BUDGET_NS);
}

static bool is_late(const struct inspector *inspector, const struct binary *binary) {
    return clock_ns(CLOCK_MONOTONIC) > deadline_ns(inspector, binary);
}

static const char *why_not_found(const struct inspector *inspector, const struct site *launch) {
    FOR_EACH (frame, launch->stack->frames) {
        const struct image *image =
            frame.binary ? image_if_opened(&inspector->symbolizer->images, frame.binary) : NULL;
        if (image && image->state != IMAGE_USABLE && launch->api->layer != LAYER_DRIVER)
            return "the files of the run have changed or gone";
    }
    return launch->process->flags & PROFILE_LOST_DEVICE_CODE
               ? "more code was loaded at run time than a profile keeps; `cudaspy inspect` takes a "
                 "PTX or cubin file"
               : "its code was not found; `cudaspy inspect` takes a PTX or cubin file";
}

static void place_in(struct unit *unit, struct located_kernel *located, const char *symbol) {
    const struct site *launch = located->heavy->launch;
    struct warp_launch *shape = NEW(struct warp_launch);
    for (size_t axis = 0; axis < 3; axis++) {
        shape->block[axis] = launch->shape.block[axis] ? launch->shape.block[axis] : 1;
        shape->grid[axis] = launch->shape.grid[axis];
    }
    index_put(&unit->code.wanted, device_symbol_hash(symbol), shape);
    located->symbol = symbol;
    located->name = kernel_name_of_symbol(symbol); /* also where the file is stripped */
    located->unit = unit;
}

static bool locate_in(struct inspector *inspector, struct located_kernel *located,
                      const struct binary *binary) {
    const struct site *launch = located->heavy->launch;
    if (!binary || origin_is_nvidia_library(binary))
        return false;
    struct image *image = image_of(&inspector->symbolizer->images, binary);
    struct registered_kernel found =
        fatbins_find_kernel(image, launch->kernel->symbol, launch->kernel->stub.address);
    if (!found.symbol)
        return false;
    uint64_t key = hash_mix((uintptr_t)image, (uintptr_t)found.fatbin.bytes);
    struct unit *unit = index_get(&inspector->units, key);
    if (!unit) {
        unit = index_put(&inspector->units, key, NEW(struct unit));
        *unit = (struct unit){image, .fatbin = found.fatbin};
    }
    place_in(unit, located, found.symbol);
    return true;
}

/* Only the user's own are of use: nobody can change what a framework generates. */
static void locate_in_profile(struct inspector *inspector, struct located_kernel *located) {
    const struct site *launch = located->heavy->launch;
    struct kept_kernel kept = kept_kernel_of(launch->process, launch->kernel->symbol);
    if (kept.versions && !kernel_is_users(inspector->symbolizer, launch))
        return;
    if (kept.versions != 1) {
        omit(inspector, located->name,
             kept.versions
                 ? "several versions were loaded; `cudaspy inspect` takes a PTX or cubin file"
                 : why_not_found(inspector, launch));
        return;
    }
    struct unit *unit = NEW(struct unit);
    *unit = (struct unit){NEW(struct image), .kept = kept};
    *unit->image =
        (struct image){.binary = &nowhere,
                       .modified_ns = launch->process->start_unix_ns - launch->process->skipped_ns};
    if (kept.binary)
        unit->fatbin = (struct fatbin){(const uint8_t *)kept.binary->bytes, kept.binary->size};
    place_in(unit, located, launch->kernel->symbol);
}

/* The driver names a kernel, but not its file. That is nearly always one that is in the stack of
 * the launch, and otherwise one that calls the runtime. */
static void locate(struct inspector *inspector, struct located_kernel *located) {
    const struct site *launch = located->heavy->launch;
    struct index tried = {0};
    if (!launch->kernel->symbol) {
        locate_in(inspector, located, launch->kernel->stub.binary);
        return;
    }
    FOR_EACH (frame, launch->stack->frames)
        if (index_add(&tried, hash_mix(0, (uintptr_t)frame.binary)) &&
            locate_in(inspector, located, frame.binary))
            return;
    if (launch->api->layer == LAYER_DRIVER)
        return;
    FOR_EACH (binary, inspector->run->binaries)
        if (binary->flags & (MODULE_IMPORTS | MODULE_PATCHED) && !is_late(inspector, binary) &&
            index_add(&tried, hash_mix(0, (uintptr_t)binary)) &&
            locate_in(inspector, located, binary))
            return;
}

static int open_bytes(const void *bytes, size_t size) {
    int file = memfd_create("device code", MFD_CLOEXEC);
    if (file >= 0 && pwrite(file, bytes, size, 0) != (ssize_t)size) {
        close(file);
        return -1;
    }
    return file;
}

static int open_unit(const struct unit *unit) {
    return unit->fatbin.size ? open_bytes(unit->fatbin.bytes, unit->fatbin.size)
                             : open(unit->image->binary->path, O_RDONLY | O_CLOEXEC);
}

/* cuobjdump would hold all of it in memory, and use up the time of the other kernels. */
static bool is_large_file(const struct unit *unit) {
    enum { MOST_BYTES = 128 << 20 };
    size_t size = 0;
    return !unit->fatbin.size && elf_rawfile(unit->image->elf, &size) && size > MOST_BYTES;
}

static const char *const CANNOT_COPY = "its device code cannot be copied";

static struct dump_outcome read_ptx(struct unit *unit, uint64_t until_ns) {
    int file = open_bytes(unit->kept.ptx->bytes, strlen(unit->kept.ptx->bytes));
    if (file < 0)
        return (struct dump_outcome){.problem = CANNOT_COPY};
    struct input *input = input_open(file, until_ns);
    device_code_read_ptx(&unit->code, input);
    close(file);
    return (struct dump_outcome){input->problem, input->is_late};
}

static struct dump_outcome read_binary(struct unit *unit, const char *cuobjdump,
                                       uint64_t until_ns) {
    if (is_large_file(unit))
        return (struct dump_outcome){.is_late = true};
    int file = open_unit(unit);
    if (file < 0)
        return (struct dump_outcome){.problem = CANNOT_COPY};
    struct dump_outcome outcome = cuobjdump_read(&unit->code, cuobjdump, file, until_ns);
    close(file);
    return outcome;
}

static void read_unit(const struct inspector *inspector, struct unit *unit, const char *cuobjdump) {
    uint64_t until_ns = deadline_ns(inspector, unit->image->binary);
    unit->is_read = true;
    unit->outcome.is_late = is_late(inspector, unit->image->binary);
    if (unit->outcome.is_late)
        return;
    if (unit->kept.ptx)
        unit->outcome = read_ptx(unit, until_ns);
    if (cuobjdump && (!unit->kept.ptx || unit->kept.binary) && !unit->outcome.problem)
        unit->outcome = read_binary(unit, cuobjdump, until_ns);
    /* The profile does not say which architecture ran. */
    device_code_complete(&unit->code, false);
}

static const char *why_not_inspected(const struct device_function *kernel,
                                     const struct unit *unit) {
    const char *path = source_short_path(unit->image->binary->path);
    return unit->outcome.is_late && unit->kept.versions ? "no time was left"
           : unit->outcome.is_late
               ? arena_format("no time was left; run `cudaspy inspect %s`", path)
           : unit->outcome.problem ? arena_format("%s: %s", path, unit->outcome.problem)
           : !kernel               ? arena_format("cuobjdump shows no such kernel in %s", path)
                                   : NULL;
}

/* Returns the kernel, or NULL if it is left out. */
static struct device_function *
inspect_kernel(struct inspector *inspector, struct located_kernel located, const char *cuobjdump) {
    struct unit *unit = located.unit;
    if (!unit->is_read)
        read_unit(inspector, unit, cuobjdump);
    struct device_function *kernel =
        index_get(&unit->code.by_symbol, device_symbol_hash(located.symbol));
    const char *reason = why_not_inspected(kernel, unit);
    if (reason) {
        omit(inspector, located.name, reason);
        return NULL;
    }
    const struct heavy_kernel *heavy = located.heavy;
    device_function_list reached = device_code_reach(&unit->code, kernel);
    FOR_EACH (function, reached)
        LIST_ADD(inspector->inspection->functions,
                 (struct inspected_function){function, unit->image, located.name, heavy->launch,
                                             heavy->launches, heavy->gpu_ns, heavy->share,
                                             heavy->threads, unit->kept.versions});
    return kernel;
}

typedef LIST(struct located_kernel) located_list;

static void inspect_located(struct inspector *inspector, located_list kernels) {
    const char *cuobjdump = kernels.count ? cuobjdump_find() : NULL;
    device_function_list *by_binary =
        NEW_ARRAY(device_function_list, inspector->run->binaries.count);
    device_function_list kept = {0};
    FOR_EACH (located, kernels) {
        bool is_readable = cuobjdump || located.unit->kept.ptx;
        if (!is_readable)
            omit(inspector, located.name, "no cuobjdump; " CUOBJDUMP_ADVICE);
        struct device_function *kernel =
            is_readable ? inspect_kernel(inspector, located, cuobjdump) : NULL;
        if (kernel && located.unit->kept.versions)
            LIST_ADD(kept, kernel);
        FOR_EACH (binary, inspector->run->binaries)
            if (kernel && binary == located.unit->image->binary &&
                !kernel_is_from_nvidia_templates(located.name))
                LIST_ADD(by_binary[binary_index], kernel);
    }
    FOR_EACH (binary, inspector->run->binaries)
        inspect_note_coverage(inspector->inspection, binary->path, by_binary[binary_index]);
    inspect_note_coverage(inspector->inspection, nowhere.path, kept);
}

struct inspection *inspect_run(const struct run *run, const struct ledger *ledger) {
    struct symbolizer *symbolizer = ledger->symbolizer;
    static const double large_share = 0.2;
    struct inspector inspector = {run, symbolizer, clock_ns(CLOCK_MONOTONIC),
                                  .inspection = NEW(struct inspection)};
    struct heavy_kernels heavy = heavy_kernels_of(ledger);
    located_list found = {0};
    FOR_EACH (kernel, heavy.list) {
        struct located_kernel located = {&heavy.list.items[kernel_index],
                                         .name = kernel_name(symbolizer, kernel.launch)};
        locate(&inspector, &located);
        if (!located.unit && kernel.launch->kernel->symbol)
            locate_in_profile(&inspector, &located);
        if (located.unit)
            LIST_ADD(found, located);
    }
    inspect_located(&inspector, found);
    if (heavy.unknown_share >= large_share)
        omit(&inspector, "the kernels in graphs",
             "their launches are unknown; run `cudaspy inspect` on their files");
    FOR_EACH (omission, inspector.omissions)
        LIST_ADD(inspector.inspection->hints,
                 arena_format("not inspected: %s (%s)", omission->names, omission->reason));
    return inspector.inspection;
}
