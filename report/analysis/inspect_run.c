#include "analysis/inspect_run.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/heavy_kernels.h"
#include "analysis/inspect_files.h"
#include "base/text.h"
#include "common/nanoseconds.h"
#include "engine/kernel_traces.h"
#include "frames/origin.h"
#include "frames/source.h"
#include "kernels/cuobjdump.h"
#include "kernels/fatbins.h"
#include "symbols/names.h"

/* A dependency's kernels get only notes, and so less of the user's time. */
enum { BUDGET_NS = 900 * 1000 * 1000, DEPENDENCY_BUDGET_NS = 500 * 1000 * 1000, NAME_WIDTH = 40 };

/* The device code that one start of cuobjdump reads. */
struct unit {
    struct image *image;
    struct fatbin fatbin; /* empty for the whole file */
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
    enum origin origin = origin_of(&inspector->symbolizer->ownership,
                                   &(struct frame){.module = binary->path}, binary, false);
    return inspector->start_ns + (origin == ORIGIN_USER ? BUDGET_NS : DEPENDENCY_BUDGET_NS);
}

static bool is_late(const struct inspector *inspector, const struct binary *binary) {
    return clock_ns(CLOCK_MONOTONIC) > deadline_ns(inspector, binary);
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
    struct warp_launch *shape = NEW(struct warp_launch);
    for (size_t axis = 0; axis < 3; axis++) {
        shape->block[axis] = launch->shape.block[axis] ? launch->shape.block[axis] : 1;
        shape->grid[axis] = launch->shape.grid[axis];
    }
    index_put(&unit->code.wanted, device_symbol_hash(found.symbol), shape);
    located->symbol = found.symbol;
    located->name = kernel_name_of_symbol(found.symbol); /* also where the file is stripped */
    located->unit = unit;
    return true;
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

static int open_unit(const struct unit *unit) {
    if (!unit->fatbin.size)
        return open(unit->image->binary->path, O_RDONLY | O_CLOEXEC);
    int file = memfd_create("fatbin", MFD_CLOEXEC);
    if (file >= 0 &&
        write(file, unit->fatbin.bytes, unit->fatbin.size) != (ssize_t)unit->fatbin.size) {
        close(file);
        return -1;
    }
    return file;
}

/* cuobjdump would hold all of it in memory, and use up the time of the other kernels. */
static bool is_large_file(const struct unit *unit) {
    enum { MOST_BYTES = 128 << 20 };
    size_t size = 0;
    return !unit->fatbin.size && elf_rawfile(unit->image->elf, &size) && size > MOST_BYTES;
}

static void read_unit(const struct inspector *inspector, struct unit *unit, const char *cuobjdump) {
    unit->is_read = true;
    unit->outcome.is_late = is_late(inspector, unit->image->binary) || is_large_file(unit);
    if (unit->outcome.is_late)
        return;
    int file = open_unit(unit);
    if (file < 0) {
        unit->outcome.problem = "its device code cannot be copied";
        return;
    }
    unit->outcome =
        cuobjdump_read(&unit->code, cuobjdump, file, deadline_ns(inspector, unit->image->binary));
    close(file);
    /* The profile does not say which architecture ran. */
    device_code_complete(&unit->code, false);
}

static const char *why_not_found(const struct inspector *inspector, const struct site *launch) {
    FOR_EACH (frame, launch->stack->frames) {
        const struct image *image =
            frame.binary ? image_if_opened(&inspector->symbolizer->images, frame.binary) : NULL;
        if (image && image->state != IMAGE_USABLE && launch->api->layer != LAYER_DRIVER)
            return "the files of the run have changed or gone";
    }
    return "compiled or loaded at run time; `cudaspy inspect` takes a PTX or cubin file";
}

static const char *why_not_inspected(const struct device_function *kernel,
                                     const struct unit *unit) {
    const char *path = source_short_path(unit->image->binary->path);
    return unit->outcome.is_late ? arena_format("no time was left; run `cudaspy inspect %s`", path)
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
                                             heavy->launches, heavy->gpu_ns, heavy->share});
    return kernel;
}

typedef LIST(struct located_kernel) located_list;

static void inspect_located(struct inspector *inspector, located_list kernels) {
    const char *cuobjdump = kernels.count ? cuobjdump_find() : NULL;
    device_function_list *by_binary =
        NEW_ARRAY(device_function_list, inspector->run->binaries.count);
    FOR_EACH (located, kernels) {
        if (!cuobjdump)
            omit(inspector, located.name, "no cuobjdump; " CUOBJDUMP_ADVICE);
        struct device_function *kernel =
            cuobjdump ? inspect_kernel(inspector, located, cuobjdump) : NULL;
        FOR_EACH (binary, inspector->run->binaries)
            if (kernel && binary == located.unit->image->binary &&
                !kernel_is_from_nvidia_templates(located.name))
                LIST_ADD(by_binary[binary_index], kernel);
    }
    FOR_EACH (binary, inspector->run->binaries)
        inspect_note_coverage(inspector->inspection, binary->path, by_binary[binary_index]);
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
        if (located.unit)
            LIST_ADD(found, located);
        else if (kernel.launch->kernel->symbol)
            omit(&inspector, located.name, why_not_found(&inspector, kernel.launch));
    }
    inspect_located(&inspector, found);
    if (heavy.graph_share >= large_share)
        omit(&inspector, "the kernels in graphs",
             "they are not timed; run `cudaspy inspect` on their files");
    FOR_EACH (omission, inspector.omissions)
        LIST_ADD(inspector.inspection->hints,
                 arena_format("not inspected: %s (%s)", omission->names, omission->reason));
    return inspector.inspection;
}
