#include "gate/loop_names.h"

#include "base/json_values.h"

int loop_name_order(const struct loop_name *one, const struct loop_name *other) {
    int order = strcmp(one->file, other->file);
    order = order ? order : strcmp(one->function, other->function);
    return order ? order : strcmp(one->code, other->code);
}

json_t *loop_name_json(const struct loop_name *name) {
    return name ? json_pack("{so so so}", "file", json_text(name->file), "function",
                            json_text(name->function), "code", json_text(name->code))
                : json_null();
}

const char *loop_name_parse(struct loop_name *name, json_t *object) {
    json_error_t error;
    if (json_unpack_ex(object, &error, 0, "{ss ss ss}", "file", &name->file, "function",
                       &name->function, "code", &name->code) != 0)
        return arena_string(error.text);
    *name = (struct loop_name){arena_string(name->function), arena_string(name->file),
                               arena_string(name->code)};
    return NULL;
}
