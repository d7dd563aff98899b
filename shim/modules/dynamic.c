#include "modules/dynamic.h"

#include <string.h>

enum { VERSION_INDEX_MASK = 0x7fff };

void dynamic_read(struct dynamic *dynamic, uintptr_t bias, const Elf64_Dyn *entries) {
    *dynamic = (struct dynamic){.bias = bias, .entries = entries};
    size_t relative_count = 0;
    const Elf64_Dyn *soname = NULL;
    for (const Elf64_Dyn *entry = entries; entry->d_tag != DT_NULL; entry++) {
        /* The loader adds the bias to some of these addresses and not to others. */
        uintptr_t value = entry->d_un.d_val;
        const void *address = (const void *)(value < bias ? value + bias : value);
        /* clang-format off */
        switch (entry->d_tag) {
        case DT_SYMTAB:    dynamic->symbols = address; break;
        case DT_STRTAB:    dynamic->strings = address; break;
        case DT_GNU_HASH:  dynamic->gnu_hash = address; break;
        case DT_HASH:      dynamic->sysv_hash = address; break;
        case DT_VERSYM:    dynamic->versions = address; break;
        case DT_VERNEED:   dynamic->versions_needed = address; break;
        case DT_VERDEF:    dynamic->versions_defined = address; break;
        case DT_JMPREL:    dynamic->calls.entries = address; break;
        case DT_RELA:      dynamic->data.entries = address; break;
        case DT_PLTRELSZ:  dynamic->calls.count = value / sizeof(Elf64_Rela); break;
        case DT_RELASZ:    dynamic->data.count = value / sizeof(Elf64_Rela); break;
        case DT_RELACOUNT: relative_count = value; break;
        case DT_SONAME:    soname = entry; break;
        default:           break;
        }
        /* clang-format on */
    }
    if (soname)
        dynamic->soname = dynamic->strings + soname->d_un.d_val;
    if (relative_count && relative_count <= dynamic->data.count) {
        dynamic->data.entries += relative_count;
        dynamic->data.count -= relative_count;
    }
}

static const void *follow(const void *entry, size_t offset) {
    return offset ? (const char *)entry + offset : NULL;
}

const char *dynamic_version(const struct dynamic *dynamic, size_t symbol_index) {
    unsigned index = dynamic->versions ? dynamic->versions[symbol_index] & VERSION_INDEX_MASK : 0;
    if (index <= VER_NDX_GLOBAL)
        return NULL;
    for (const Elf64_Verneed *file = dynamic->versions_needed; file;
         file = follow(file, file->vn_next))
        for (const Elf64_Vernaux *need = follow(file, file->vn_aux); need;
             need = follow(need, need->vna_next))
            if ((need->vna_other & VERSION_INDEX_MASK) == index)
                return dynamic->strings + need->vna_name;
    for (const Elf64_Verdef *own = dynamic->versions_defined; own; own = follow(own, own->vd_next))
        if (own->vd_ndx == index && own->vd_aux)
            return dynamic->strings + ((const Elf64_Verdaux *)follow(own, own->vd_aux))->vda_name;
    return NULL;
}

static bool defines(const struct dynamic *dynamic, size_t index, const char *name,
                    const char *version) {
    const Elf64_Sym *symbol = &dynamic->symbols[index];
    if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ||
        strcmp(dynamic->strings + symbol->st_name, name) != 0)
        return false;
    const char *own_version = version ? dynamic_version(dynamic, index) : NULL;
    return !own_version || strcmp(own_version, version) == 0;
}

static size_t find_by_gnu_hash(const struct dynamic *dynamic, const char *name,
                               const char *version) {
    uint32_t hash = 5381;
    for (const char *c = name; *c; c++)
        hash = hash * 33 + (uint8_t)*c;
    uint32_t bucket_count = dynamic->gnu_hash[0], first_hashed = dynamic->gnu_hash[1];
    const uint32_t *buckets = dynamic->gnu_hash + 4 + 2 * (size_t)dynamic->gnu_hash[2];
    const uint32_t *chain = buckets + bucket_count;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        uint32_t link = chain[index - first_hashed];
        if ((link | 1) == (hash | 1) && defines(dynamic, index, name, version))
            return index;
        if (link & 1)
            break;
    }
    return 0;
}

static size_t find_by_sysv_hash(const struct dynamic *dynamic, const char *name,
                                const char *version) {
    uint32_t hash = 0;
    for (const char *c = name; *c; c++) {
        hash = (hash << 4) + (uint8_t)*c;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    uint32_t bucket_count = dynamic->sysv_hash[0];
    const uint32_t *buckets = dynamic->sysv_hash + 2, *chain = buckets + bucket_count;
    uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0;
    while (index && !defines(dynamic, index, name, version))
        index = chain[index];
    return index;
}

const Elf64_Sym *dynamic_symbol(const struct dynamic *dynamic, const char *name,
                                const char *version) {
    size_t index = dynamic->gnu_hash    ? find_by_gnu_hash(dynamic, name, version)
                   : dynamic->sysv_hash ? find_by_sysv_hash(dynamic, name, version)
                                        : 0;
    return index ? &dynamic->symbols[index] : NULL;
}

void *dynamic_address(const struct dynamic *dynamic, const char *name, const char *version) {
    const Elf64_Sym *symbol = dynamic_symbol(dynamic, name, version);
    if (!symbol)
        return NULL;
    void *address = (void *)(dynamic->bias + symbol->st_value);
    return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? ((void *(*)(void))address)() : address;
}

static bool table_imports(const struct dynamic *dynamic, struct relocations table,
                          const char *name) {
    for (size_t i = 0; i < table.count; i++) {
        const Elf64_Sym *symbol = &dynamic->symbols[ELF64_R_SYM(table.entries[i].r_info)];
        const char *candidate = dynamic->strings + symbol->st_name;
        if (symbol->st_shndx == SHN_UNDEF && *candidate == *name && strcmp(candidate, name) == 0)
            return true;
    }
    return false;
}

bool dynamic_imports(const struct dynamic *dynamic, const char *name) {
    return table_imports(dynamic, dynamic->calls, name) ||
           table_imports(dynamic, dynamic->data, name);
}
