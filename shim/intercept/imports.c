#include "intercept/imports.h"

#include <string.h>
#include <sys/mman.h>

#include "arch_elf.h"
#include "base/lock.h"
#include "base/memory.h"
#include "env/libc.h"
#include "intercept/autograd.h"
#include "intercept/blind_spots.h"
#include "intercept/global_scope.h"
#include "intercept/lookup.h"
#include "modules/scope.h"

struct import {
    struct module *module;
    struct reference reference;
    void **slot;
    bool is_call, is_weak;
};

typedef void import_visitor(const struct import *import, void *context);

static void visit_table(struct module *module, struct relocations table, import_visitor *visit,
                        void *context) {
    const struct dynamic *dynamic = &module->dynamic;
    for (size_t i = 0; i < table.count; i++) {
        const Elf64_Rela *entry = &table.entries[i];
        size_t type = ELF64_R_TYPE(entry->r_info), index = ELF64_R_SYM(entry->r_info);
        if (type != ARCH_RELOCATION_CALL && type != ARCH_RELOCATION_ADDRESS &&
            (type != ARCH_RELOCATION_DATA || entry->r_addend))
            continue;
        const Elf64_Sym *symbol = &dynamic->symbols[index];
        const char *name = dynamic->strings + symbol->st_name;
        if (!api_by_symbol(name) && !lookup_replacement(name) && !autograd_is_execute(name))
            continue;
        visit(&(struct import){.module = module,
                               .reference = {name, dynamic_version(dynamic, index)},
                               .slot = (void **)(module->bias + entry->r_offset),
                               .is_call = type == ARCH_RELOCATION_CALL,
                               .is_weak = ELF64_ST_BIND(symbol->st_info) == STB_WEAK},
              context);
    }
}

static void visit_imports(struct module *module, import_visitor *visit, void *context) {
    visit_table(module, module->dynamic.calls, visit, context);
    visit_table(module, module->dynamic.data, visit, context);
}

static void note_unseen(const struct import *import) {
    const char *name = import->reference.name;
    if (shim_is_late && (api_by_symbol(name) || strcmp(name, "dlsym") == 0))
        blind_spots_add(api_by_symbol(name), "%s calls %s in a way that cannot be followed",
                        import->module->path, name);
}

/* A slot that cannot be written keeps leading to the export, which is slower but right. */
static void write_slot(const struct import *import, void *value) {
    const struct module *module = import->module;
    uintptr_t address = (uintptr_t)import->slot;
    const Elf64_Phdr *segment = module_segment_at(module, address);
    if (!segment || !(segment->p_flags & PF_W) || address % sizeof value) {
        note_unseen(import);
        return;
    }
    const Elf64_Phdr *relro = module_segment(module, PT_GNU_RELRO);
    bool is_sealed = relro && address >= page_floor(module->bias + relro->p_vaddr) &&
                     address < page_floor(module->bias + relro->p_vaddr + relro->p_memsz);
    void *page = (void *)page_floor(address);
    if (is_sealed && mprotect(page, arch_page_bytes(), PROT_READ | PROT_WRITE) != 0) {
        note_unseen(import);
        return;
    }
    __atomic_store_n(import->slot, value, __ATOMIC_RELEASE);
    if (is_sealed)
        mprotect(page, arch_page_bytes(), PROT_READ);
}

static void wrap_slot(const struct import *import, void *target) {
    const char *name = import->reference.name;
    write_slot(import, hooks_wrap(api_by_symbol(name), api_variant_of_symbol(name), target));
    module_mark(import->module, MODULE_IMPORTS);
}

static bool is_definition(const void *address, struct reference reference) {
    const struct module *owner = module_at((uintptr_t)address);
    return owner && dynamic_address(&owner->dynamic, reference.name, reference.version) == address;
}

/* Only the loader knows which libraries were opened with RTLD_GLOBAL. Asking it here does not
 * disturb dlerror(), since the dlopen in progress will set that anew. */
static void *search_global(struct reference reference) {
    if (shim_is_late)
        return global_scope_search(reference);
    void *found = libc_functions()->libc_dlsym(RTLD_NEXT, reference.name);
    if (found && reference.version && !is_definition(found, reference))
        found = dlvsym(RTLD_NEXT, reference.name, reference.version);
    if (!found)
        dlerror();
    return found;
}

/* A late shim takes the place that a preloaded one would have, just before libc. */
static bool is_defined_before_shim(struct reference reference) {
    const struct module *place = shim_is_late ? module_at((uintptr_t)libc_functions()->dlsym)
                                              : module_with_flag(MODULE_SHIM);
    return scope_search_range(0, module_index(place), reference);
}

static bool is_unbound(const struct import *import) {
    return import->is_call && module_at((uintptr_t)*import->slot) == import->module &&
           !is_definition(*import->slot, import->reference);
}

static void rebind_loader_function(const struct import *import, void *replacement) {
    if (*import->slot == replacement)
        return;
    if (is_defined_before_shim(import->reference)) {
        note_unseen(import);
        return;
    }
    if (is_definition(*import->slot, import->reference))
        import->module->is_deep_bound = !shim_is_late;
    else if (!is_unbound(import))
        return;
    write_slot(import, replacement);
}

static void rebind_autograd(const struct import *import, struct module *root) {
    struct reference reference = import->reference;
    void *target = *import->slot;
    if (is_unbound(import)) {
        void *global = search_global(reference);
        target = scope_search_local(root, reference);
        if (global ? global != target : is_defined_before_shim(reference))
            return; /* Only the loader knows which of two definitions applies. */
    }
    if (is_definition(target, reference) && autograd_attach(target))
        write_slot(import, hook_backward);
}

static void rebind(const struct import *import, void *root) {
    struct reference reference = import->reference;
    if (autograd_is_execute(reference.name)) {
        rebind_autograd(import, root);
        return;
    }
    void *replacement = lookup_replacement(reference.name);
    if (replacement) {
        rebind_loader_function(import, replacement);
        return;
    }

    void *bound = *import->slot;
    bool reaches_shim = hooks_is_export(bound);
    if (!reaches_shim && !is_unbound(import)) {
        if (is_definition(bound, reference) && module_at((uintptr_t)bound) != import->module)
            wrap_slot(import, bound);
        return;
    }
    if (!reaches_shim && !shim_is_late && is_defined_before_shim(reference))
        return;

    void *global = search_global(reference);
    void *local =
        global && import->module->is_initial ? global : scope_search_local(root, reference);
    /* An unbound slot does not show whether RTLD_DEEPBIND applies, so the loader must decide. */
    if (!reaches_shim && global && local && global != local) {
        note_unseen(import);
        return;
    }
    if (global || local)
        wrap_slot(import, global ? global : local);
    else if (import->is_weak && !import->is_call)
        write_slot(import, NULL); /* The host tests this address to learn whether CUDA is there. */
}

void imports_rebind(struct module *module, struct module *root) {
    visit_imports(module, rebind, root);
}

static void note_if_unseen(const struct import *import, void *found) {
    const char *name = import->reference.name;
    if (api_by_symbol(name) ? !hooks_is_export(*import->slot) : strcmp(name, "dlsym") == 0)
        *(bool *)found = true;
}

bool imports_may_pass_shim(struct module *module) {
    bool found = false;
    visit_imports(module, note_if_unseen, &found);
    return found;
}

/* For modules whose loading went unnoticed. Asking the loader now would erase a message that the
 * host has yet to fetch from dlerror(). */
static void *search_late(struct module *caller, struct reference reference) {
    size_t after_shim = shim_is_late ? 0 : module_index(module_with_flag(MODULE_SHIM)) + 1;
    void *found = scope_search_range(after_shim, scope_initial_count(), reference);
    if (!found && caller && !caller->is_initial)
        found = scope_search_local(caller, reference);
    return found ? found : scope_search_range(after_shim, module_count, reference);
}

static void rebind_late(const struct import *import, void *context) {
    struct reference *called = context;
    if (strcmp(import->reference.name, called->name) != 0)
        return;
    called->version = import->reference.version;
    void *target = search_late(import->module, import->reference);
    if (target && hooks_is_export(*import->slot))
        wrap_slot(import, target);
}

struct hook imports_resolve(enum api_symbol_id symbol, uintptr_t caller) {
    struct reference reference = {api_symbols[symbol].name, NULL};
    lock_acquire();
    modules_sync();
    struct module *module = module_at(caller);
    if (module)
        visit_imports(module, rebind_late, &reference);
    void *target = search_late(module, reference);
    lock_release();
    return hooks_describe(&api_table[api_symbols[symbol].api],
                          api_variant_of_symbol(reference.name), target);
}
