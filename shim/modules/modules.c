#include "modules/modules.h"

#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "common/files.h"
#include "common/hash.h"
#include "common/nanoseconds.h"
#include "env/libc.h"
#include "store/store.h"

enum { MODULE_BYTES = sizeof(struct module) + PATH_MAX };

struct module *modules[MAX_MODULES];
size_t module_count;
bool shim_is_late;
unsigned modules_closing;
atomic_uint code_generation;

static atomic_ullong loads_and_unloads;
static void (*unload_listener)(const struct module *);

void modules_on_unload(void (*listener)(const struct module *)) {
    unload_listener = listener;
}

const Elf64_Phdr *module_segment(const struct module *module, uint32_t type) {
    for (size_t i = 0; i < module->segment_count; i++)
        if (module->segments[i].p_type == type)
            return &module->segments[i];
    return NULL;
}

const Elf64_Phdr *module_segment_at(const struct module *module, uintptr_t address) {
    for (size_t i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        if (segment->p_type == PT_LOAD &&
            address - (module->bias + segment->p_vaddr) < segment->p_memsz)
            return segment;
    }
    return NULL;
}

static void read_build_id(struct module *module, const Elf64_Phdr *notes) {
    size_t padding = notes->p_align == 8 ? 7 : 3;
    const char *start = (const char *)(module->bias + notes->p_vaddr);
    if (!module_segment_at(module, (uintptr_t)start))
        return;
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= notes->p_memsz;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)(start + at);
        size_t content = (at + sizeof *note + note->n_namesz + padding) & ~padding;
        at = (content + note->n_descsz + padding) & ~padding;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
            at <= notes->p_memsz && memcmp(note + 1, "GNU", sizeof "GNU") == 0 &&
            note->n_descsz <= BUILD_ID_MAX) {
            module->identity.build_id_size = note->n_descsz;
            memcpy(module->identity.build_id, start + content, note->n_descsz);
        }
    }
}

static void read_segments(struct module *module) {
    module->start = UINTPTR_MAX;
    for (size_t i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        uintptr_t start = module->bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && start < module->start)
            module->start = start;
        if (segment->p_type == PT_LOAD && start + segment->p_memsz > module->end)
            module->end = start + segment->p_memsz;
        if (segment->p_type == PT_DYNAMIC)
            dynamic_read(&module->dynamic, module->bias, (const Elf64_Dyn *)start);
        if (segment->p_type == PT_NOTE)
            read_build_id(module, segment);
    }
}

static void find_file(struct module *module, const char *loader_name) {
    /* When the loader is itself the command, /proc/self/exe is the loader. */
    bool use_proc = module->is_executable && getauxval(AT_BASE);
    if (!use_proc || readlink("/proc/self/exe", module->path, PATH_MAX - 1) <= 0) {
        const char *name = module->is_executable ? (const char *)getauxval(AT_EXECFN) : loader_name;
        path_absolute(module->path, name ? name : "");
    }
    struct stat status;
    if (!module->identity.build_id_size && stat(module->path, &status) == 0) {
        module->identity.bytes = (uint64_t)status.st_size;
        module->identity.modified_ns = timespec_ns(status.st_mtim);
    }
}

static uint32_t classify(const struct module *module) {
    const struct dynamic *dynamic = &module->dynamic;
    if (module_segment_at(module, (uintptr_t)classify))
        return MODULE_SHIM;
    uint32_t flags = 0;
    if (dynamic_symbol(dynamic, "cudaRuntimeGetVersion", NULL))
        flags |= MODULE_RUNTIME;
    if (dynamic->soname && strcmp(dynamic->soname, "libcuda.so.1") == 0)
        flags |= MODULE_DRIVER;
    if (dynamic_symbol(dynamic, "_PyEval_EvalFrameDefault", NULL) ||
        dynamic_symbol(dynamic, "Py_GetVersion", NULL) ||
        dynamic_symbol(dynamic, "PyPy_GetVersion", NULL))
        flags |= MODULE_PYTHON;
    if (dynamic_symbol(dynamic, "cudaspy_simulated", NULL))
        store_flag(PROFILE_SIMULATED);
    return flags;
}

static void add(const struct dl_phdr_info *info) {
    struct module *module = module_count < MAX_MODULES ? memory_map(MODULE_BYTES) : NULL;
    if (!module)
        return;
    module->bias = info->dlpi_addr;
    module->segments = info->dlpi_phdr;
    module->segment_count = info->dlpi_phnum;
    module->is_executable = module_count == 0;
    module->is_initial = loads_and_unloads == 0;
    module->is_listed = true;
    read_segments(module);
    find_file(module, info->dlpi_name);
    module->loader_name_hash = hash_text(0, info->dlpi_name);
    module->basename_hash = hash_text(0, path_basename(info->dlpi_name));
    module->soname_hash = module->dynamic.soname ? hash_text(0, module->dynamic.soname) : 0;
    modules[module_count++] = module;
    module_mark(module, classify(module));
}

static void forget(size_t index) {
    struct module *module = modules[index];
    if (unload_listener)
        unload_listener(module);
    memory_unmap(module->detours, module->detour_bytes);
    memory_unmap(module, MODULE_BYTES);
    memmove(&modules[index], &modules[index + 1], (--module_count - index) * sizeof(void *));
    code_generation++;
}

struct sync {
    size_t cursor;
    unsigned long long loads_and_unloads;
};

/* The loader appends, so the modules that remain come in the order that they had. */
static int sync_module(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    struct sync *sync = context;
    sync->loads_and_unloads = info->dlpi_adds + info->dlpi_subs;
    if (sync->loads_and_unloads == loads_and_unloads)
        return 1;
    for (size_t i = sync->cursor; i < module_count; i++) {
        struct module *module = modules[i];
        if (module->segments == info->dlpi_phdr && module->bias == info->dlpi_addr &&
            module->loader_name_hash == hash_text(0, info->dlpi_name)) {
            module->is_listed = true;
            sync->cursor = i + 1;
            return 0;
        }
    }
    add(info);
    sync->cursor = module_count;
    return 0;
}

void modules_sync(void) {
    struct sync sync = {0};
    if (libc_functions()->dl_iterate_phdr(sync_module, &sync))
        return;
    if (!loads_and_unloads && module_count) /* libc follows a preloaded library. */
        shim_is_late = modules[module_count - 1]->flags & MODULE_SHIM;
    loads_and_unloads = sync.loads_and_unloads;
    for (size_t i = module_count; i--;) {
        if (modules[i]->is_listed)
            modules[i]->is_listed = false;
        else
            forget(i);
    }
}

static int compare_totals(struct dl_phdr_info *info, size_t size, void *is_same) {
    (void)size;
    *(bool *)is_same = info->dlpi_adds + info->dlpi_subs == loads_and_unloads;
    return 1;
}

bool modules_are_current(void) {
    bool is_same = false;
    libc_functions()->dl_iterate_phdr(compare_totals, &is_same);
    return is_same;
}

void modules_renew(struct module *module) {
    /* All that follow it in the list were loaded with it or since. */
    for (size_t index = module_index(module); module_count > index;)
        forget(module_count - 1);
    loads_and_unloads = ULLONG_MAX;
    modules_sync();
}

struct module *module_at(uintptr_t address) {
    static size_t last;
    for (size_t tried = 0; tried < module_count; tried++, last++) {
        if (last >= module_count)
            last = 0;
        /* The kernel may have put another module into a gap between this one's segments. */
        if (address >= modules[last]->start && address < modules[last]->end &&
            module_segment_at(modules[last], address))
            return modules[last];
    }
    return NULL;
}

struct module *module_find(uintptr_t address) {
    struct module *module = module_at(address);
    int (*find_object)(void *, void *) = libc_functions()->find_object;
    uint64_t description[32];
    if (module || (find_object && find_object((void *)address, description) != 0))
        return module;
    modules_sync();
    return module_at(address);
}

struct module *module_with_flag(uint32_t flag) {
    for (size_t i = 0; i < module_count; i++)
        if (modules[i]->flags & flag)
            return modules[i];
    return NULL;
}

size_t module_index(const struct module *module) {
    size_t index = 0;
    while (index < module_count && modules[index] != module)
        index++;
    return index;
}

/* A file that is loaded again and again has one record. */
static record_ref module_record(struct module *module) {
    record_ref path = module->record ? 0 : store_string(module->path);
    if (path) {
        struct module_record record = {.path = path, .load_bias = module->bias};
        record.identity = module->identity;
        uint64_t key = hash_bytes(path, &module->identity, sizeof module->identity);
        module->record = store_keyed(key, RECORD_MODULE, &record, sizeof record);
    }
    return module->record;
}

struct code_address module_code_address(uintptr_t address) {
    struct module *module = module_at(address);
    if (!module || address - module->bias > UINT32_MAX || !module_record(module))
        return (struct code_address){0};
    return (struct code_address){module->record, (uint32_t)(address - module->bias)};
}

void module_mark(struct module *module, uint32_t flags) {
    module->flags |= flags;
    if (flags && store_header && module_record(module))
        ((struct module_record *)store_at(module->record))->flags |= flags;
}

void modules_record_flagged(void) {
    for (size_t i = 0; i < module_count; i++) {
        modules[i]->record = 0;
        module_mark(modules[i], modules[i]->flags);
    }
}
