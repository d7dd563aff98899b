#include "load/parser.h"

void *parser_follow(struct parser *parser, record_ref ref, enum record_tag tag) {
    if (!ref || !parser_require(parser, ref < parser->header->used && ref % RECORD_ALIGNMENT == 0))
        return NULL;
    void *parsed = parser->parsed[ref / RECORD_ALIGNMENT];
    return parser_require(parser, parsed && parser_record(parser, ref)->tag == tag) ? parsed : NULL;
}

const struct stack *parser_stack(struct parser *parser, record_ref ref) {
    bool is_native = ref < parser->header->used && ref % RECORD_ALIGNMENT == 0 &&
                     parser_record(parser, ref)->tag == RECORD_STACK;
    return parser_follow(parser, ref, is_native ? RECORD_STACK : RECORD_PYTHON_STACK);
}

const char *parser_text(struct parser *parser, record_ref ref) {
    const char *text = parser_follow(parser, ref, RECORD_STRING);
    return text ? text : "";
}

uint64_t parser_ns(const struct parser *parser, double ticks) {
    double ns = ticks * parser->ns_per_tick + 0.5;
    return (uint64_t)(ns < PARSER_MAX_NS ? ns : PARSER_MAX_NS);
}

uint64_t parser_moment_ns(const struct parser *parser, double ticks) {
    double ns = ticks * parser->ns_per_tick + 0.5;
    return (uint64_t)(ns < PARSER_MAX_MOMENT_NS ? ns : PARSER_MAX_MOMENT_NS);
}
