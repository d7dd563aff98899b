/* Reads the full symbol table of an ELF file. The file may hold anything. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

struct symtab {
    const Elf64_Sym *symbols;
    size_t count;
    const char *strings;
    size_t string_bytes;
};

/* False if the image has no sound symbol table. */
bool symtab_find(struct symtab *symtab, const void *image, size_t bytes);

/* The name of a function that the file defines; NULL for any other symbol. */
const char *symtab_function_name(const struct symtab *symtab, const Elf64_Sym *symbol);
