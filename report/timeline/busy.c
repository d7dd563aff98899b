#include "timeline/busy.h"

struct running {
    uint64_t end_ns;
    struct charge *charge;
};

struct sharer {
    const struct steady_steps *steps;
    LIST(struct running) running;
    size_t count; /* of those that have not ended; the list keeps its room */
    uint64_t now_ns;
    struct device_use use;
};

static void advance_to(struct sharer *sharer, uint64_t until_ns) {
    struct running *running = sharer->running.items;
    while (sharer->count && sharer->now_ns < until_ns) {
        struct span span = {sharer->now_ns, until_ns};
        for (size_t i = 0; i < sharer->count; i++)
            span.end_ns = running[i].end_ns < span.end_ns ? running[i].end_ns : span.end_ns;
        uint64_t usual_ns = span_usual_ns(sharer->steps, span);
        sharer->use.busy_ns += span_length_ns(span);
        sharer->use.usual_busy_ns += usual_ns;
        uint64_t each_ns = usual_ns / sharer->count;
        running->charge->costs[COST_USUAL_NS] += usual_ns % sharer->count;
        for (size_t left = sharer->count; left; left--) {
            running[left - 1].charge->costs[COST_USUAL_NS] += each_ns;
            if (running[left - 1].end_ns <= span.end_ns)
                running[left - 1] = running[--sharer->count];
        }
        sharer->now_ns = span.end_ns;
    }
    sharer->now_ns = until_ns;
}

void busy_share_out(struct timeline *timeline, int device, piece_list pieces) {
    struct sharer sharer = {&timeline->steps, .use.device = device};
    FOR_EACH (piece, pieces) {
        struct span span = span_within(piece.gpu, timeline->window);
        const struct site *site = piece.origin
                                      ? piece.origin->site
                                      : timeline->schedule.process->calls.items[piece.call].site;
        if (!span_length_ns(span))
            continue;
        advance_to(&sharer, span.start_ns);
        if (sharer.count == sharer.running.count)
            LIST_ADD(sharer.running, (struct running){0});
        sharer.running.items[sharer.count++] = (struct running){
            span.end_ns,
            account_charge(&timeline->busy,
                           (struct charge){site, .kernel = piece.origin ? piece.origin->kernel
                                                                        : site->kernel})};
    }
    advance_to(&sharer, timeline->window.end_ns);
    LIST_ADD(timeline->devices, sharer.use);
}
