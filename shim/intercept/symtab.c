#include "intercept/symtab.h"

#include <string.h>

static bool fits(uint64_t offset, uint64_t size, size_t bytes, size_t alignment) {
    return offset <= bytes && size <= bytes - offset && offset % alignment == 0;
}

bool symtab_find(struct symtab *symtab, const void *image, size_t bytes) {
    const char *start = image;
    const Elf64_Ehdr *header = image;
    if (bytes < sizeof *header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_shentsize != sizeof(Elf64_Shdr) ||
        !fits(header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr), bytes, _Alignof(Elf64_Shdr)))
        return false;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(start + header->e_shoff);
    for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type != SHT_SYMTAB || table->sh_link >= header->e_shnum)
            continue;
        const Elf64_Shdr *strings = &sections[table->sh_link];
        if (!fits(table->sh_offset, table->sh_size, bytes, _Alignof(Elf64_Sym)) ||
            !fits(strings->sh_offset, strings->sh_size, bytes, 1) || !strings->sh_size ||
            start[strings->sh_offset + strings->sh_size - 1] != '\0')
            return false;
        *symtab = (struct symtab){(const Elf64_Sym *)(start + table->sh_offset),
                                  table->sh_size / sizeof(Elf64_Sym), start + strings->sh_offset,
                                  strings->sh_size};
        return true;
    }
    return false;
}

const char *symtab_function_name(const struct symtab *symtab, const Elf64_Sym *symbol) {
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF ||
        symbol->st_name >= symtab->string_bytes)
        return NULL;
    return symtab->strings + symbol->st_name;
}
