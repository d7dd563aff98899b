#include "kernels/kept_code.h"

#include <gelf.h>

#include "base/text.h"

static bool is_binary(const struct kept_code *code) {
    return starts_with(code->bytes, ELFMAG) || starts_with(code->bytes, "\x50\xed\x55\xba");
}

static bool holds(const struct kept_code *code, const char *text, size_t size) {
    return memmem(code->bytes, code->size, text, size);
}

static bool defines(const struct kept_code *code, const char *symbol) {
    const char *entry = arena_format(".entry %s(", symbol),
               *section = arena_format(".text.%s", symbol);
    return is_binary(code)
               ? holds(code, section, strlen(section) + 1) || holds(code, entry, strlen(entry))
               : holds(code, entry, strlen(entry));
}

/* A cubin that was built with line information, as Triton's are, holds its PTX without that
 * information, and with a NUL after each line. */
static const struct kept_code *ptx_within(const struct kept_code *cubin) {
    elf_version(EV_CURRENT);
    Elf *elf =
        elf_memory(memcpy(arena_allocate(cubin->size), cubin->bytes, cubin->size), cubin->size);
    struct kept_code *ptx = NULL;
    size_t names;
    bool has_names = elf && elf_getshdrstrndx(elf, &names) == 0;
    for (Elf_Scn *section = NULL; has_names && !ptx && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        const Elf_Data *data =
            name && strcmp(name, ".nv_debug_ptx_txt") == 0 ? elf_rawdata(section, NULL) : NULL;
        if (!data || !data->d_buf)
            continue;
        char *text = memcpy(arena_allocate(data->d_size + 1), data->d_buf, data->d_size);
        for (char *end = text; (end = memchr(end, '\0', data->d_size - (size_t)(end - text)));)
            *end = '\n';
        *(ptx = NEW(struct kept_code)) = (struct kept_code){text, data->d_size};
    }
    elf_end(elf);
    return ptx;
}

struct kept_kernel kept_kernel_of(const struct process *process, const char *symbol) {
    struct kept_kernel found = {0};
    size_t texts = 0, binaries = 0;
    FOR_EACH (code, process->device_code) {
        if (!defines(code, symbol))
            continue;
        if (is_binary(code))
            found.binary = code, binaries++;
        else
            found.ptx = code, texts++;
    }
    found.versions = texts > binaries ? texts : binaries;
    if (found.versions != 1)
        return (struct kept_kernel){.versions = found.versions};
    found.ptx = found.ptx ? found.ptx : ptx_within(found.binary);
    return found;
}
