/* Loads one plugin into the gap between two segments of another: gap SPARSE_PLUGIN SMALL_PLUGIN
 *
 * The kernel does the same to the loader now and then.
 */
#include <dlfcn.h>
#include <sys/mman.h>

#include "shapes.h"

enum { PAGE = 4 * KIB, SEGMENT_SPACING = 16 * MIB };

typedef void query(void);

int main(int count, char **arguments) {
    REQUIRE(count == 3);
    standin_set_slowness(0);
    query *outer = (query *)dlsym(dlopen(arguments[1], RTLD_NOW), "native_query");
    Dl_info info;
    REQUIRE(outer && dladdr(outer, &info));
    char *gap = (char *)info.dli_fbase + SEGMENT_SPACING / 2;

    /* New mappings go as high as they can, so every hole above the gap is filled first. */
    while ((char *)mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) > gap)
        continue;
    REQUIRE(munmap(gap, SEGMENT_SPACING / 4) == 0);
    query *inner = (query *)dlsym(dlopen(arguments[2], RTLD_NOW), "native_query");
    REQUIRE((char *)inner > gap && (char *)inner < gap + SEGMENT_SPACING / 4);

    outer();
    REPEAT(20)
    inner();
    return 0;
}
