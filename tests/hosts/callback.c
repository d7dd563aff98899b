/* Native code between two Python frames, and a native helper that makes the hot call. */
#include "host.h"

void call_back(void (*callback)(void));
void native_query(void);

void call_back(void (*callback)(void)) {
    callback();
    standin_spend_ns(1);
}

void native_query(void) {
    properties_buffer properties;
    cudaGetDeviceProperties(&properties, 0); // site: native
}
