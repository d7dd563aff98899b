#include "record/module_images.h"

#include "base/lock.h"
#include "common/hash.h"
#include "modules/modules.h"

enum { MAX_IMAGE_BYTES = 64 << 20 };

struct fatbin_wrapper {
    uint32_t magic, version;
    const char *image;
};

struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t content_bytes;
};

/* A short text may end right before a page that cannot be read. */
static bool has_magic(const char *image, const char *magic) {
    return strncmp(image, magic, sizeof(uint32_t)) == 0;
}

static uint64_t image_bytes(const char *image) {
    if (has_magic(image, ELFMAG)) {
        Elf64_Ehdr elf;
        memcpy(&elf, image, sizeof elf);
        uint64_t sections_end = elf.e_shoff + (uint64_t)elf.e_shnum * elf.e_shentsize;
        uint64_t segments_end = elf.e_phoff + (uint64_t)elf.e_phnum * elf.e_phentsize;
        return sections_end > segments_end ? sections_end : segments_end;
    }
    if (has_magic(image, "\x50\xed\x55\xba")) {
        struct fatbin_header header;
        memcpy(&header, image, sizeof header);
        return header.header_bytes + header.content_bytes;
    }
    return strnlen(image, MAX_IMAGE_BYTES + 1);
}

/* Libraries hold gigabytes of such images, which the driver reads only as far as it needs them. */
static bool is_constant(const char *image) {
    lock_acquire();
    const struct module *module = module_at((uintptr_t)image);
    bool is_read_only = module && !(module_segment_at(module, (uintptr_t)image)->p_flags & PF_W);
    lock_release();
    return is_read_only;
}

static const char *unwrapped(const char *image) {
    struct fatbin_wrapper wrapper = {.image = image};
    if (has_magic(image, "\xb1\x43\x62\x46"))
        memcpy(&wrapper, image, sizeof wrapper);
    return wrapper.image;
}

struct module_image module_image_at(const char *image) {
    image = unwrapped(image);
    return (struct module_image){image, image ? image_bytes(image) : 0};
}

uint64_t module_image_hash(const char *image) {
    image = unwrapped(image);
    if (!image || is_constant(image))
        return hash_mix(code_generation, (uintptr_t)image);
    uint64_t bytes = image_bytes(image);
    return bytes > MAX_IMAGE_BYTES ? 0 : hash_bytes(0, image, bytes);
}
