#include "phrases/kernel.h"

#include "base/text.h"
#include "frames/source.h"
#include "symbols/names.h"

enum { NAME_WIDTH = 60 };

const char *phrase_inspected_files(const struct inspection *inspection) {
    const char *first = text_printable(source_short_path(inspection->files.items[0]));
    return inspection->files.count == 1
               ? first
               : arena_format("%s and %s", first,
                              text_amount(inspection->files.count - 1, "more file"));
}

const char *phrase_inspected_kernels(const struct inspection *inspection) {
    size_t count = inspection->kernels - inspection->unjudged_kernels;
    return arena_format(
        "%s %s inspected%s", text_amount(count, "kernel"), count == 1 ? "was" : "were",
        inspection->kernels_with_ptx == count
            ? ""
            : arena_format(", %s with PTX", text_count(inspection->kernels_with_ptx)));
}

static const char *kernel_text(const struct kernel_use *use) {
    const char *name = text_shorten(text_printable(use->name), NAME_WIDTH);
    return use->instances > 1
               ? arena_format("%s and %s", name, text_amount(use->instances - 1, "more instance"))
               : name;
}

const char *phrase_kernel_use(const struct finding *finding) {
    const struct kernel_use *use = finding->kernel;
    if (!finding->calls)
        return arena_format("in %s", kernel_text(use));
    const char *launches = text_amount(finding->calls, "launch");
    return use->gpu_ns
               ? arena_format("%s took %s in %s, %s of the GPU's time", kernel_text(use),
                              text_duration(use->gpu_ns), launches, text_share(use->gpu_share))
               : arena_format("%s of %s, whose GPU time is unknown", launches, kernel_text(use));
}

const char *phrase_brief_kernel_use(const struct finding *finding) {
    const struct kernel_use *use = finding->kernel;
    return use->gpu_ns
               ? arena_format("in a kernel with %s of the GPU's time", text_share(use->gpu_share))
               : finding->headline;
}
