#include "python/interpreter.h"

#include <string.h>

#include "common/files.h"
#include "python/python.h"

atomic_bool python_is_attached;
struct interpreter interpreter;

void python_attach(struct module *module) {
    const struct dynamic *dynamic = &module->dynamic;
    const char *(*version)(void) = dynamic_address(dynamic, "Py_GetVersion", NULL);
    int minor = version ? python_known_version(version()) : 0;
    bool is_free_threaded = dynamic_symbol(dynamic, "_Py_DecRefShared", NULL);
    /* Before 3.13, a build that traces references has longer object headers. */
    const struct python_layout *layout = dynamic_symbol(dynamic, "PyModule_Create2TraceRefs", NULL)
                                             ? NULL
                                             : python_layout_of(minor, is_free_threaded);
    if (python_is_attached) {
        module_mark(module, layout == interpreter.layout ? 0 : MODULE_UNKNOWN_PYTHON);
        return;
    }
    interpreter.module = module;
    interpreter.minor = is_free_threaded ? -minor : minor;
    interpreter.layout = layout;
    interpreter.thread_state = dynamic_address(dynamic, "PyGILState_GetThisThreadState", NULL);
    interpreter.is_finalizing = dynamic_address(dynamic, "Py_IsFinalizing", NULL);
    if (!interpreter.is_finalizing)
        interpreter.is_finalizing = dynamic_address(dynamic, "_Py_IsFinalizing", NULL);
    interpreter.code_type = dynamic_address(dynamic, "PyCode_Type", NULL);
    interpreter.runtime = (uintptr_t)dynamic_address(dynamic, "_PyRuntime", NULL);
    const Elf64_Sym *evaluation = dynamic_symbol(dynamic, "_PyEval_EvalFrameDefault", NULL);
    interpreter.evaluation_start = evaluation ? module->bias + evaluation->st_value : 0;
    interpreter.evaluation_size = evaluation ? evaluation->st_size : 0;
    const char *name = path_basename(module->path);
    bool is_alone = strstr(name, "python") == name || strstr(name, "libpython") == name;
    interpreter.own_start = module->start;
    interpreter.own_size = is_alone ? module->end - module->start : 0;
    python_is_attached = layout && evaluation && interpreter.thread_state &&
                         interpreter.is_finalizing && interpreter.code_type;
    if (!python_is_attached)
        module_mark(module, MODULE_UNKNOWN_PYTHON);
}

void python_forget(const struct module *module) {
    if (module == interpreter.module)
        python_is_attached = false;
}
