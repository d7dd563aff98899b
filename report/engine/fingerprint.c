#include "engine/fingerprint.h"

#include <inttypes.h>

#include "common/files.h"
#include "engine/blame.h"
#include "symbols/names.h"

/* FNV-1a. Stored baselines depend on it, so it must never change. */
static uint64_t digest(uint64_t hash, const char *text) {
    do
        hash = (hash ^ (uint8_t)*text) * 0x100000001b3U;
    while (*text++);
    return hash;
}

/* Inlining decides whether a function's scope is known, so only its own name counts. A library's
 * file name may carry a version or a hash. */
static uint64_t digest_frame(uint64_t hash, const struct frame *frame) {
    const char *module = path_basename(frame->module);
    hash = digest(hash, frame->function ? name_unqualified(frame->function) : "");
    return digest(hash, frame->file ? path_basename(frame->file)
                                    : arena_copy(module, strcspn(module, ".-")));
}

struct entry {
    struct finding *finding;
    uint64_t hash;
    uint32_t line, python_line;
    uint32_t backward_line; /* These two tell apart the findings of one function in a library. */
    const char *backward_node;
};

static struct entry entry_for(struct finding *finding, const struct trace *whole) {
    const struct trace *trace = whole->own;
    const struct rule *rule = finding->rule;
    const struct frame *blamed =
        rule->blame == BLAME_USER && trace->user ? trace->user : trace->site;
    const struct frame *python = rule->blame == BLAME_USER ? NULL : trace->python;
    uint64_t hash = digest_frame(digest(0xcbf29ce484222325U, rule->name), blamed);
    return (struct entry){finding,
                          python ? digest_frame(hash, python) : hash,
                          blamed->line,
                          python ? python->line : 0,
                          whole->backward_call ? whole->backward_call->line : 0,
                          trace->backward_node ? trace->backward_node : ""};
}

/* Which of several stacks is the costliest can differ from run to run; their least hash cannot. */
static struct entry least_entry(struct symbolizer *symbolizer, struct finding *finding) {
    struct entry least = entry_for(finding, finding->trace);
    FOR_EACH (site, finding->sites) {
        struct entry next = entry_for(finding, blamed_trace(symbolizer, site));
        if (next.hash < least.hash || (next.hash == least.hash && next.line < least.line))
            least = next;
    }
    return least;
}

static int by_hash_and_line(const void *left, const void *right) {
    const struct entry *a = left, *b = right;
    return a->hash != b->hash                     ? ORDER(a->hash, b->hash)
           : a->line != b->line                   ? ORDER(a->line, b->line)
           : a->python_line != b->python_line     ? ORDER(a->python_line, b->python_line)
           : a->backward_line != b->backward_line ? ORDER(a->backward_line, b->backward_line)
                                                  : strcmp(a->backward_node, b->backward_node);
}

/* Findings of one rule in one function are numbered in the order of their lines. */
void fingerprints_assign(struct symbolizer *symbolizer, finding_list findings) {
    LIST(struct entry) entries = {0};
    FOR_EACH (finding, findings)
        LIST_ADD(entries, least_entry(symbolizer, finding));
    LIST_SORT(entries, by_hash_and_line);
    for (size_t i = 0, twins = 0; i < entries.count; i++) {
        uint64_t hash = entries.items[i].hash;
        twins = i && entries.items[i - 1].hash == hash ? twins + 1 : 0;
        entries.items[i].finding->fingerprint =
            twins ? arena_format("%016" PRIx64 "-%zu", hash, twins + 1)
                  : arena_format("%016" PRIx64, hash);
    }
}
