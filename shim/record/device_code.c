#include "record/device_code.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/lock.h"
#include "base/map.h"
#include "base/memory.h"
#include "common/files.h"
#include "common/hash.h"
#include "modules/modules.h"
#include "record/module_images.h"
#include "store/store.h"

enum { MOST_BYTES_OF_ONE = 2 << 20, MOST_BYTES_OF_ALL = 16 << 20 };

static struct map kept;
static size_t kept_bytes;

static bool is_too_large(uint64_t size) {
    if (size > MOST_BYTES_OF_ONE)
        store_flag(PROFILE_LOST_DEVICE_CODE);
    return size > MOST_BYTES_OF_ONE;
}

static void keep(const char *bytes, uint64_t size) {
    if (!size || is_too_large(size))
        return;
    uint64_t key = hash_bytes(0, bytes, size);
    lock_acquire();
    if (!map_get(&kept, key)) {
        struct device_code_record record = {.size = (uint32_t)size};
        bool fits = kept_bytes + size <= MOST_BYTES_OF_ALL &&
                    store_has_spare_room(sizeof record + size) &&
                    store_append_parts(RECORD_DEVICE_CODE, &record, bytes, size);
        kept_bytes += fits && map_put(&kept, key, true) ? size : 0;
        if (!fits)
            store_flag(PROFILE_LOST_DEVICE_CODE);
    }
    lock_release();
}

/* A linker also takes objects and archives, and a compiler takes its own forms of code. */
static void keep_if_ptx(const char *bytes, uint64_t size) {
    size = bytes ? strnlen(bytes, size) : 0;
    if (size && memmem(bytes, size, ".entry", strlen(".entry")))
        keep(bytes, size);
}

static void keep_file(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        is_too_large((uint64_t)status.st_size))
        return;
    size_t room = (size_t)status.st_size + 1;
    char *bytes = memory_map(room);
    if (bytes)
        keep(bytes, file_read_start(path, bytes, room));
    memory_unmap(bytes, room);
}

/* The driver need not have read all of it. */
static void keep_image(struct module_image image) {
    if (is_too_large(image.size))
        return;
    for (uintptr_t page = page_floor((uintptr_t)image.bytes);
         page < (uintptr_t)image.bytes + image.size; page += arch_page_bytes())
        if (!memory_is_readable(page))
            return;
    keep(image.bytes, image.size);
}

/* NVRTC has PTX even where its caller takes only the machine code. */
static void keep_compiled(uint64_t program, const void *function) {
    lock_acquire();
    const struct getters *getters = getters_beside(function);
    lock_release();
    int (*get_size)(uint64_t, size_t *) = getters ? getters->functions[GET_PTX_SIZE] : NULL;
    int (*get_ptx)(uint64_t, char *) = getters ? getters->functions[GET_PTX] : NULL;
    size_t size = 0;
    if (!get_size || !get_ptx || get_size(program, &size) != 0 || !size || is_too_large(size))
        return;
    char *ptx = memory_map(size);
    if (ptx && get_ptx(program, ptx) == 0)
        keep_if_ptx(ptx, size);
    memory_unmap(ptx, size);
}

/* The libraries of NVIDIA load much code, and nobody is to inspect that. */
static bool is_wanted(const struct call_frame *call) {
    lock_acquire();
    const struct module *caller = module_at(call->return_address);
    bool is_nvidias = caller && strncmp(path_basename(caller->path), "libcu", strlen("libcu")) == 0;
    lock_release();
    return !is_nvidias;
}

static unsigned argument_with(const struct api *api, char letter) {
    const char *found = api->inputs ? strchr(api->inputs, letter) : NULL;
    return found ? (unsigned)(found - api->inputs) + 1 : 0;
}

void device_code_keep(const struct observation *seen, const void *function) {
    const struct api *api = seen->api;
    const struct call_frame *call = seen->call;
    bool links = api->object == LINKER || api->object == JIT_LINKER || api->object == PTX_COMPILER;
    if (seen->status || !(links || api->compiles) || !is_wanted(call))
        return;
    int saved_errno = errno;
    if (api->object == NVRTC_PROGRAM) {
        keep_compiled(call_argument(call, api->handle), function);
    } else if (links && argument_with(api, 'b')) {
        keep_if_ptx(call_pointer(call, argument_with(api, 'b')),
                    call_argument(call, argument_with(api, 'z')));
    } else if (api->object == MODULE && argument_with(api, 'f')) {
        keep_file(call_pointer(call, argument_with(api, 'f')));
    } else if (argument_with(api, 'm')) {
        keep_image(module_image_at(call_pointer(call, argument_with(api, 'm'))));
    }
    errno = saved_errno;
}

void device_code_abandon(void) {
    map_clear(&kept);
    kept_bytes = 0;
}
