#include "analysis/inspect_files.h"

#include <ar.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/paths.h"
#include "base/progress.h"
#include "base/text.h"
#include "common/files.h"
#include "common/nanoseconds.h"
#include "engine/kernel_traces.h"
#include "kernels/cuobjdump.h"

static bool is_binary(const char *path) {
    static const char *const marks[] = {"\177ELF", "!<arch>\n", "!<thin>\n", "\x50\xed\x55\xba",
                                        NULL};
    char start[16];
    file_read_start(path, start, sizeof start);
    return starts_with_any(start, marks);
}

bool inspect_takes_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           (ends_with(path, ".ptx") || is_binary(path));
}

/* cuobjdump takes a file that was cut short for one without device code. */
static bool is_cut_short(int file, uint64_t size) {
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    GElf_Ehdr header;
    bool is_whole = elf_kind(elf) != ELF_K_ELF ||
                    (gelf_getehdr(elf, &header) && header.e_shoff <= size &&
                     (uint64_t)header.e_shnum * header.e_shentsize <= size - header.e_shoff);
    elf_end(elf);
    return !elf || !is_whole;
}

/* cuobjdump passes over a member that was cut short, and libelf hides it by trimming its size. */
static bool is_cut_archive(int file) {
    char mark[SARMAG];
    if (pread(file, mark, SARMAG, 0) != SARMAG || memcmp(mark, ARMAG, SARMAG) != 0)
        return false;
    off_t next = SARMAG;
    for (struct ar_hdr member; pread(file, &member, sizeof member, next) == sizeof member;) {
        uint64_t size = strtoull(arena_copy(member.ar_size, sizeof member.ar_size), NULL, 10);
        if (memcmp(member.ar_fmag, ARFMAG, sizeof member.ar_fmag) != 0 || size > INT64_MAX / 2)
            return true;
        next += (off_t)(sizeof member + size + size % 2);
    }
    return next != lseek(file, 0, SEEK_END);
}

static void read_binary(struct device_code *code, const char *path, int file, uint64_t size) {
    const char *cuobjdump = cuobjdump_find();
    if (is_cut_short(file, size) || is_cut_archive(file))
        fail("%s: it is damaged or cut short", path);
    if (!cuobjdump)
        fail("%s: cuobjdump is needed to read it; " CUOBJDUMP_ADVICE, path);
    const char *problem = cuobjdump_read(code, cuobjdump, file, 0).problem;
    if (problem)
        fail("%s: %s", path, problem);
}

static void read_ptx(struct device_code *code, const char *path, int file) {
    struct input *input = input_open(file, 0);
    device_code_read_ptx(code, input);
    if (input->problem && !code->functions.count && !ends_with(path, ".ptx"))
        fail("%s: not an executable, a library, an object, a cubin or PTX", path);
    if (input->problem)
        fail("%s:%llu: damaged PTX: %s", path, (unsigned long long)input->line_number,
             input->problem);
}

/* Frames need an image, of which only the name and the age are used here. */
static struct image *read_file(struct device_code *code, const char *path) {
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0 || fstat(file, &status) != 0)
        fail("%s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        fail("%s: not a regular file", path);
    if (is_binary(path))
        read_binary(code, path, file, (uint64_t)status.st_size);
    else
        read_ptx(code, path, file);
    close(file);
    device_code_complete(code, true);
    struct binary *binary = NEW(struct binary);
    binary->path = path_real(path) ? path_real(path) : path;
    struct image *image = NEW(struct image);
    *image = (struct image){.binary = binary, .modified_ns = timespec_ns(status.st_mtim)};
    return image;
}

static void note_blind_spot(struct inspection *inspection, const char *path, size_t count,
                            const char *reason) {
    if (count)
        LIST_ADD(inspection->blind_spots,
                 (struct uninspected){path, arena_format(reason, text_amount(count, "kernel"))});
}

void inspect_note_coverage(struct inspection *inspection, const char *path,
                           device_function_list kernels) {
    size_t debug = 0, large = 0, without_ptx = 0, without_machine_code = 0;
    FOR_EACH (kernel, kernels) {
        if (kernel->is_debug_build || kernel->is_too_large)
            ++*(kernel->is_debug_build ? &debug : &large);
        else
            without_ptx += !kernel->has_ptx, without_machine_code += !kernel->has_machine_code;
    }
    inspection->kernels += kernels.count;
    inspection->unjudged_kernels += debug + large;
    inspection->kernels_with_ptx += kernels.count - debug - large - without_ptx;
    note_blind_spot(
        inspection, path, without_ptx,
        "no PTX for %s, so only the use of local memory is checked; nvcc -arch=sm_90 and "
        "the like embed it");
    note_blind_spot(inspection, path, without_machine_code,
                    "no linked machine code for %s, so spills are not seen");
    note_blind_spot(inspection, path, debug,
                    "%s built with -G, and so not inspected; use -lineinfo");
    note_blind_spot(inspection, path, large, "%s too large to inspect");
}

static void inspect_file(struct inspection *inspection, const char *path) {
    struct device_code code = {0};
    struct image *image = read_file(&code, path);
    device_function_list kernels = {0};
    FOR_EACH (function, code.functions) {
        if (function->is_kernel)
            LIST_ADD(kernels, function);
        if (function->flaws.count)
            LIST_ADD(inspection->functions,
                     (struct inspected_function){
                         function, image, .kernel = kernel_name_of_symbol(function->symbol)});
    }
    LIST_ADD(inspection->files, image->binary->path);
    inspect_note_coverage(inspection, image->binary->path, kernels);
    if (!kernels.count)
        LIST_ADD(inspection->hints, arena_format("%s holds no kernel", path));
}

struct inspection *inspect_files(string_list paths) {
    struct inspection *inspection = NEW(struct inspection);
    struct index seen = {0};
    FOR_EACH (path, paths) {
        progress_show("inspecting file", path_index + 1, paths.count);
        if (index_add(&seen, hash_text(0, path_real(path) ? path_real(path) : path)))
            inspect_file(inspection, path);
    }
    progress_clear();
    return inspection;
}
