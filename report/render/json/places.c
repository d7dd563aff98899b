#include "render/json/places.h"

/* clang-format off */

json_t *json_frame(const struct frame *frame) {
    static const char *const origins[] = {"user", "dependency", "cuda"};
    if (!frame)
        return json_null();
    return json_pack("{so so so so ss ss}",
        "function", json_text(frame->function),
        "file", json_text(frame->file),
        "line", frame->line ? json_count(frame->line) : json_null(),
        "module", json_text(frame->module),
        "language", frame->is_python ? "python" : "native",
        "origin", origins[frame->origin]);
}

json_t *json_with_place(json_t *object, const struct trace *trace) {
    json_object_set_new(object, "site", json_frame(trace ? trace->site : NULL));
    json_object_set_new(object, "user_site", json_frame(trace ? trace->user : NULL));
    json_object_set_new(object, "backward_node", json_text(trace ? trace->backward_node : NULL));
    json_object_set_new(object, "backward_site", json_frame(trace ? trace->backward_call : NULL));
    json_object_set_new(object, "phase", json_text(trace ? trace->phase : NULL));
    return object;
}

json_t *json_place(const struct trace *trace) {
    return trace ? json_with_place(json_object(), trace) : json_null();
}

/* clang-format on */
