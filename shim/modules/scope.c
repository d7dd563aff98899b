#include "modules/scope.h"

#include "common/files.h"
#include "common/hash.h"

static struct module *closure[MAX_MODULES];

static void *definition_in(const struct module *module, struct reference reference) {
    if (module->flags & MODULE_SHIM)
        return NULL;
    return dynamic_address(&module->dynamic, reference.name, reference.version);
}

static struct module *module_named(const char *needed) {
    uint64_t hash = hash_text(0, path_basename(needed));
    for (size_t i = 0; i < module_count; i++)
        if (modules[i]->soname_hash == hash || modules[i]->basename_hash == hash)
            return modules[i];
    return NULL;
}

static size_t collect_closure(struct module *root) {
    static uint32_t visit;
    size_t count = 0;
    root->visit = ++visit;
    closure[count++] = root;
    for (size_t next = 0; next < count; next++) {
        const struct dynamic *dynamic = &closure[next]->dynamic;
        for (const Elf64_Dyn *entry = dynamic->entries; entry && entry->d_tag != DT_NULL; entry++) {
            struct module *needed = entry->d_tag == DT_NEEDED
                                        ? module_named(dynamic->strings + entry->d_un.d_val)
                                        : NULL;
            if (needed && needed->visit != visit) {
                needed->visit = visit;
                closure[count++] = needed;
            }
        }
    }
    return count;
}

void *scope_search_range(size_t from, size_t to, struct reference reference) {
    void *found = NULL;
    for (size_t i = from; i < to && !found; i++)
        found = definition_in(modules[i], reference);
    return found;
}

void *scope_search_local(struct module *root, struct reference reference) {
    void *found = NULL;
    for (size_t i = 0, count = collect_closure(root); i < count && !found; i++)
        found = definition_in(closure[i], reference);
    return found;
}

void scope_visit_local(struct module *root, void (*visit)(struct module *)) {
    for (size_t i = 0, count = collect_closure(root); i < count; i++)
        visit(closure[i]);
}

struct module *scope_root(struct module *module, size_t from) {
    for (size_t i = from; i < module_count && modules[i] != module; i++) {
        collect_closure(modules[i]);
        if (module->visit == modules[i]->visit)
            return modules[i];
    }
    return module;
}

size_t scope_initial_count(void) {
    size_t count = 0;
    while (count < module_count && modules[count]->is_initial)
        count++;
    return count;
}

void scope_settle_initial(void) {
    collect_closure(modules[0]);
    for (size_t i = module_count - 1; modules[i]->visit != modules[0]->visit; i--)
        modules[i]->is_initial = false;
}
