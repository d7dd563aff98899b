#include "frames/source_loops.h"

#include "base/text.h"
#include "frames/scanner.h"

enum { MAX_NESTING = 256 };

static int bracket_change(struct token token) {
    return (strchr("([{", *token.text) != NULL) - (strchr(")]}", *token.text) != NULL);
}

struct statement {
    struct token first;
    uint32_t last_line, comprehension_line;
    bool is_header; /* It ends with a colon. */
};

/* Reads a logical line of Python that begins with `*token`, and leaves the next one's there. */
static struct statement read_statement(struct scanner *scanner, struct token *token) {
    struct statement statement = {.first = *token};
    for (int depth = 0; token->text;) {
        bool continues = token_is(*token, "\\");
        depth += bracket_change(*token);
        if (depth > 0 && token_is(*token, "for"))
            statement.comprehension_line = token->line;
        if (token_is(statement.first,
                     "async")) { /* The next word tells what kind of statement it is. */
            statement.first.text = token->text;
            statement.first.length = token->length;
        }
        statement.last_line = scanner->line;
        statement.is_header = token_is(*token, ":");
        *token = scanner_next(scanner);
        if (depth <= 0 && !continues && token->line > statement.last_line)
            break;
    }
    return statement;
}

static void find_python_loops(const struct source *source, uint32_t *loop_lines) {
    struct block {
        uint32_t column, loop_line;
    } blocks[MAX_NESTING];
    size_t depth = 0;
    uint32_t line = 1;
    struct scanner scanner = scanner_at(source, true, 1);
    for (struct token token = scanner_next(&scanner); token.text;) {
        struct statement statement = read_statement(&scanner, &token);
        struct token first = statement.first;
        while (depth && blocks[depth - 1].column >= first.column)
            depth--;
        uint32_t outer_loop = depth ? blocks[depth - 1].loop_line : 0;
        uint32_t loop =
            token_is(first, "for") || token_is(first, "while") ? first.line : outer_loop;
        uint32_t answer = statement.comprehension_line ? statement.comprehension_line : loop;
        /* A `for` evaluates its iterable once, so a loop around it is the likelier cause. */
        if (token_is(first, "for") && statement.is_header && outer_loop)
            answer = outer_loop;
        while (line <= statement.last_line)
            loop_lines[line++] = answer;
        loop_lines[source->lines.count + first.line] = outer_loop;
        if (depth < MAX_NESTING)
            blocks[depth++] = (struct block){first.column, token_is(first, "def") ? 0 : loop};
    }
}

const char *python_class_of_method(const struct source *source, uint32_t line) {
    struct token scopes[MAX_NESTING];
    size_t depth = 0;
    struct scanner scanner = scanner_at(source, true, 1);
    for (struct token token = scanner_next(&scanner); token.text && token.line <= line;) {
        struct token first = read_statement(&scanner, &token).first;
        while (depth && scopes[depth - 1].column >= first.column)
            depth--;
        if ((token_is(first, "class") || token_is(first, "def")) && depth < MAX_NESTING)
            scopes[depth++] = first;
    }
    if (depth < 2 || !token_is(scopes[depth - 2], "class"))
        return NULL;
    scanner = scanner_at(source, true, scopes[depth - 2].line);
    scanner_next(&scanner);
    struct token name = scanner_next(&scanner);
    return name.text ? arena_copy(name.text, name.length) : NULL;
}

static bool is_c_loop(struct token token) {
    return token_is(token, "for") || token_is(token, "while") || token_is(token, "do");
}

bool c_line_begins_loop(const struct source *source, uint32_t line) {
    struct scanner scanner = scanner_at(source, false, line);
    struct token token = scanner_next(&scanner);
    if (token_is(token, "}")) /* the end of a do-while */
        return false;
    while (token.line == line && !is_c_loop(token))
        token = scanner_next(&scanner);
    return token.line == line;
}

struct c_state {
    size_t depth;  /* of braces */
    uint32_t loop; /* that the statement being read belongs to */
    int parentheses;
};

struct conditionals {
    struct c_state at_start[MAX_NESTING];
    size_t count;
};

/* The branches of an #if may each open the same block, so each starts from the same state. */
static void follow_directive(struct conditionals *open, struct c_state *state, const char *text) {
    const char *name = text + 1 + strspn(text + 1, " \t");
    if (starts_with(name, "if") && open->count < MAX_NESTING)
        open->at_start[open->count++] = *state;
    else if (starts_with(name, "el") && open->count)
        *state = open->at_start[open->count - 1];
    else if (starts_with(name, "endif") && open->count)
        open->count--;
}

static void find_c_loops(const struct source *source, uint32_t *loop_lines) {
    uint32_t loops[MAX_NESTING] = {0}; /* for each open brace */
    struct c_state state = {0};
    struct conditionals conditionals = {0};
    struct scanner scanner = scanner_at(source, false, 1);
    for (uint32_t line = 1; line <= source->lines.count;) {
        struct token token = scanner_next(&scanner);
        while (line <= token.line && line <= source->lines.count)
            loop_lines[line++] = state.loop;
        state.parentheses += token_is(token, "(") - token_is(token, ")");
        if (token_is(token, "#"))
            follow_directive(&conditionals, &state, token.text);
        else if (is_c_loop(token))
            state.loop = token.line;
        else if (token_is(token, "{") && state.depth + 1 < MAX_NESTING)
            loops[++state.depth] = state.loop;
        else if (token_is(token, "}") && state.depth)
            state.loop = loops[--state.depth];
        else if (token_is(token, ";") && state.parentheses <= 0)
            state.loop = loops[state.depth];
    }
}

/* One pass answers for every line, since a file may hold thousands of sites. For Python, a second
 * half has the loop outside the statement that begins at each line. */
static uint32_t loop_around(struct source *source, uint32_t line,
                            void (*find_loops)(const struct source *, uint32_t *)) {
    if (!source->loop_lines) {
        source->loop_lines = NEW_ARRAY(uint32_t, 2 * source->lines.count + 2);
        find_loops(source, source->loop_lines);
    }
    return line <= source->lines.count ? source->loop_lines[line] : 0;
}

uint32_t python_loop_around(struct source *source, uint32_t line) {
    return loop_around(source, line, find_python_loops);
}

uint32_t python_loop_outside(struct source *source, uint32_t loop_line) {
    return python_loop_around(source, loop_line)
               ? source->loop_lines[source->lines.count + loop_line]
               : 0;
}

uint32_t c_loop_around(struct source *source, uint32_t line) {
    return loop_around(source, line, find_c_loops);
}
