#include "phrases/failures.h"

#include "analysis/error_names.h"
#include "base/text.h"

static const char *status_text(const struct failure *failure) {
    const char *name = error_name(failure->api, failure->status);
    return name ? name : failure->status ? arena_format("status %u", failure->status) : "an error";
}

static const char *failure_text(const struct failure *failure, frame_namer *name) {
    const char *text = arena_format("%s returned %s %s", failure->api->name, status_text(failure),
                                    failure->calls == 1   ? "once"
                                    : failure->calls == 2 ? "twice"
                                                          : text_amount(failure->calls, "time"));
    if (failure->trace)
        text = arena_format("%s at %s%s", text, name(trace_location(failure->trace)),
                            failure->is_routine ? ", probably as a library's probe" : "");
    const struct failure *breaker = failure->broken_by;
    return breaker ? arena_format("%s; %s at %s broke the capture", text, breaker->api->name,
                                  name(trace_location(breaker->trace)))
                   : text;
}

string_list phrase_failures(failure_list failures, frame_namer *name, size_t limit) {
    string_list lines = {0};
    uint64_t hidden_calls = 0;
    size_t counted = 0;
    bool has_named_breaker = false;
    FOR_EACH (failure, failures) {
        if (failure->is_routine && limit != SIZE_MAX)
            continue;
        if (counted++ < limit || (failure->broken_by && !has_named_breaker)) {
            LIST_ADD(lines, failure_text(failure, name));
            has_named_breaker |= failure->broken_by != NULL;
        } else {
            hidden_calls += failure->calls;
        }
    }
    if (hidden_calls)
        LIST_ADD(lines,
                 arena_format("%s; `--all` lists them", text_amount(hidden_calls, "more call")));
    return lines;
}
