#include "kernels/fatbins.h"

#include <gelf.h>

#include "arch/decoder.h"

static GElf_Shdr section_named(const struct image *image, const char *name) {
    size_t names;
    GElf_Shdr header;
    if (image->elf && elf_getshdrstrndx(image->elf, &names) == 0) {
        for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
            const char *own = gelf_getshdr(section, &header)
                                  ? elf_strptr(image->elf, names, header.sh_name)
                                  : NULL;
            if (own && strcmp(own, name) == 0)
                return header;
        }
    }
    return (GElf_Shdr){0};
}

static bool holds(GElf_Shdr section, uint64_t address) {
    return address - section.sh_addr < section.sh_size;
}

static struct fatbin bytes_at(const struct image *image, uint64_t address, uint64_t wanted) {
    size_t size = 0;
    const uint8_t *bytes = wanted ? image_bytes(image, address, &size) : NULL;
    return size >= wanted ? (struct fatbin){bytes, wanted} : (struct fatbin){0};
}

struct scan {
    struct image *image;
    GElf_Shdr constructors, wrappers, code, constants;
    struct index relocated; /* the pointers in the first two, by their address */
    struct index *kernels;
};

/* Some linkers leave a pointer empty in the file, and give its value only in the relocation. */
static void read_relocations(struct scan *scan) {
    GElf_Shdr section = section_named(scan->image, ".rela.dyn");
    struct fatbin table = bytes_at(scan->image, section.sh_addr, section.sh_size);
    for (size_t i = 0; i < table.size / sizeof(GElf_Rela); i++) {
        GElf_Rela entry;
        memcpy(&entry, table.bytes + i * sizeof entry, sizeof entry);
        if (holds(scan->constructors, entry.r_offset) || holds(scan->wrappers, entry.r_offset))
            *index_number(&scan->relocated, hash_mix(0, entry.r_offset)) = (uint64_t)entry.r_addend;
    }
}

static uint64_t word_at(const struct scan *scan, uint64_t address) {
    const uint64_t *relocated = index_get(&scan->relocated, hash_mix(0, address));
    struct fatbin stored = bytes_at(scan->image, address, sizeof(uint64_t));
    uint64_t word = 0;
    if (stored.size)
        memcpy(&word, stored.bytes, sizeof word);
    return relocated ? *relocated : word;
}

/* A wrapper's second word points to the fatbin. That has a header of two words, of which the second
 * is the size of the rest. */
static struct fatbin fatbin_of_wrapper(const struct scan *scan, uint64_t wrapper) {
    static const uint32_t magic = 0xba55ed50;
    uint64_t start = word_at(scan, wrapper + sizeof(uint64_t));
    if ((uint32_t)word_at(scan, start) != magic)
        return (struct fatbin){0};
    return bytes_at(scan->image, start,
                    2 * sizeof(uint64_t) + word_at(scan, start + sizeof(uint64_t)));
}

static bool decode_next(const struct scan *scan, uint64_t *address,
                        struct instruction *instruction) {
    size_t size;
    const uint8_t *bytes = image_bytes(scan->image, *address, &size);
    if (!size || !decode_instruction(bytes, size, *address, instruction))
        return false;
    *address += instruction->size;
    return instruction->flow != FLOW_RETURN && instruction->flow != FLOW_JUMP &&
           instruction->flow != FLOW_TRAP;
}

static const char *text_at(const struct scan *scan, uint64_t address) {
    size_t size;
    const uint8_t *bytes =
        holds(scan->constants, address) ? image_bytes(scan->image, address, &size) : NULL;
    return bytes && memchr(bytes, '\0', size) ? (const char *)bytes : NULL;
}

/* Each call that follows a name registers a kernel. Without optimisation those calls are in a
 * function of their own, whose address the constructor takes. */
static void read_registrations(struct scan *scan, uint64_t address, struct fatbin fatbin,
                               bool is_constructor) {
    const char *symbol = NULL;
    uint64_t function = 0;
    for (struct instruction instruction; decode_next(scan, &address, &instruction);) {
        function = holds(scan->code, instruction.operand) ? instruction.operand : function;
        symbol = text_at(scan, instruction.operand) ? text_at(scan, instruction.operand) : symbol;
        if (instruction.flow != FLOW_CALL)
            continue;
        if (symbol) {
            struct registered_kernel *kernel = NEW(struct registered_kernel);
            *kernel = (struct registered_kernel){symbol, fatbin};
            index_put(scan->kernels, hash_text(0, symbol), kernel);
            index_put(scan->kernels, hash_mix(1, function), kernel);
        } else if (function && is_constructor) {
            read_registrations(scan, function, fatbin, false);
        }
        symbol = NULL, function = 0;
    }
}

static void read_constructor(struct scan *scan, uint64_t address) {
    enum { PROLOGUE_INSTRUCTIONS = 24 };
    struct instruction instruction;
    for (int i = 0; i < PROLOGUE_INSTRUCTIONS && decode_next(scan, &address, &instruction); i++) {
        if (holds(scan->wrappers, instruction.operand)) {
            struct fatbin fatbin = fatbin_of_wrapper(scan, instruction.operand);
            if (fatbin.size)
                read_registrations(scan, address, fatbin, true);
            return;
        }
    }
}

static const struct index *kernels_of(struct image *image) {
    uint64_t question = hash_text(0, "registered kernels");
    struct index *kernels = index_get(&image->answers, question);
    if (kernels)
        return kernels;
    struct scan scan = {image,
                        section_named(image, ".init_array"),
                        section_named(image, ".nvFatBinSegment"),
                        section_named(image, ".text"),
                        section_named(image, ".rodata"),
                        .kernels = index_put(&image->answers, question, NEW(struct index))};
    if (!scan.wrappers.sh_size ||
        !bytes_at(image, scan.constructors.sh_addr, scan.constructors.sh_size).size)
        return scan.kernels;
    read_relocations(&scan);
    for (uint64_t offset = 0; offset < scan.constructors.sh_size; offset += sizeof(uint64_t))
        read_constructor(&scan, word_at(&scan, scan.constructors.sh_addr + offset));
    return scan.kernels;
}

/* Some builds register in other ways, but all keep the kernel's name among their constants. */
static const struct registered_kernel *find_by_name(const struct image *image, const char *symbol) {
    GElf_Shdr section = section_named(image, ".rodata");
    struct fatbin constants = bytes_at(image, section.sh_addr, section.sh_size);
    if (!constants.size || !memmem(constants.bytes, constants.size, symbol, strlen(symbol) + 1))
        return NULL;
    struct registered_kernel *kernel = NEW(struct registered_kernel);
    kernel->symbol = symbol;
    return kernel;
}

const struct registered_kernel *fatbins_find_kernel(struct image *image, const char *symbol,
                                                    uint64_t host_function) {
    if (!section_named(image, ".nv_fatbin").sh_size)
        return NULL;
    const struct registered_kernel *kernel =
        index_get(kernels_of(image), symbol ? hash_text(0, symbol) : hash_mix(1, host_function));
    const struct symbol *stub = kernel || symbol ? NULL : image_symbol_at(image, host_function);
    return kernel           ? kernel
           : symbol || stub ? find_by_name(image, stub ? stub->name : symbol)
                            : NULL;
}
