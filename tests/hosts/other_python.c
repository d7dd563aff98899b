/* Exports what an interpreter of some version or build would. Its frames must never be read. */
#include "shapes.h"

#ifndef VERSION
#define VERSION "3.99.0"
#endif

const char *Py_GetVersion(void);
const char *Py_GetVersion(void) {
    return VERSION;
}

#ifndef WITHOUT_EVALUATION
char _PyEval_EvalFrameDefault;
#endif
#ifdef FREE_THREADED
char _Py_DecRefShared;
#endif
char PyCode_Type, Py_IsFinalizing, PyGILState_GetThisThreadState; /* To call one would crash. */

int main(void) {
    properties_buffer properties;
    for (int i = 0; i < 20; i++)
        cudaGetDeviceProperties(&properties, 0); // site: native
    for (int step = 0; step < 20; step++)
        launch();
    return 0;
}
