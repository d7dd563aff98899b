#include "ids.h"

void ids_visit_reference(uint32_t *visits, size_t count) {
    for (size_t i = 0; i < count; i++)
        visits[i]++;
}
