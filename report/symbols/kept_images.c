#include "symbols/kept_images.h"

#include <stdlib.h>

#include "base/fail.h"

static uint64_t key_of(const struct binary *binary) {
    return hash_bytes(hash_text(0, binary->path), &binary->identity, sizeof binary->identity);
}

void kept_images_lend(struct kept_images *kept, const struct run *run, struct images *images) {
    FOR_EACH (binary, run->binaries) {
        const struct binary *known = index_get(&kept->binaries, key_of(binary));
        if (known)
            images_add_copy(images, binary, image_of(&kept->opened, known));
    }
}

void kept_images_note(struct kept_images *kept, const struct run *run,
                      const struct images *images) {
    kept->noted = calloc(run->binaries.count + 1, sizeof *kept->noted);
    FOR_EACH (binary, run->binaries) {
        if (!image_if_opened(images, binary) || index_get(&kept->binaries, key_of(binary)))
            continue;
        char *path = strdup(binary->path);
        if (!kept->noted || !path)
            fail("out of memory");
        memcpy(&kept->noted[kept->noted_count], binary, sizeof *binary);
        kept->noted[kept->noted_count++].path = path;
    }
}

void kept_images_open_noted(struct kept_images *kept) {
    for (size_t i = 0; i < kept->noted_count; i++) {
        struct binary *binary = memcpy(NEW(struct binary), &kept->noted[i], sizeof *binary);
        binary->path = arena_string(binary->path);
        free((char *)kept->noted[i].path);
        index_put(&kept->binaries, key_of(binary), binary);
        image_symbol_at(image_of(&kept->opened, binary), 0); /* This indexes its symbols. */
    }
    free(kept->noted);
    kept->noted = NULL;
    kept->noted_count = 0;
}
