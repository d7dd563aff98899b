#include "engine/price.h"

enum {
    COSTLY_NS = 10 * 1000 * 1000,
    MEASURABLE_NS = 1000 * 1000, /* A smaller saving would be lost in a run's noise. */
};

bool gain_is_costly(enum nature nature, struct gain gain) {
    return gain.summed_ns >= COSTLY_NS && gain.share >= (nature == NATURE_ORDINARY ? 0.05 : 0.01);
}

static enum severity severity_of(enum nature nature, struct gain gain) {
    bool is_negligible = gain.share < (gain.is_replayed ? 0.01 : 0.001);
    switch (nature) {
    case NATURE_INTENDED:
        return SEVERITY_NOTE;
    case NATURE_FLAW:
        return SEVERITY_WARNING;
    case NATURE_BREACH:
        return SEVERITY_ERROR;
    default:
        return gain_is_costly(nature, gain) ? SEVERITY_ERROR
               : nature <= NATURE_AVOIDABLE || (nature == NATURE_FOREIGN_WASTE && is_negligible)
                   ? SEVERITY_NOTE
                   : SEVERITY_WARNING;
    }
}

/* Processes that ran side by side each gain their part at the same time. */
static uint64_t wall_saving_ns(const struct finding *finding, uint64_t summed_ns) {
    uint64_t walls_ns = 0;
    FOR_EACH (process, finding->processes)
        walls_ns += process->wall_ns;
    uint64_t span_ns = processes_span_ns(finding->processes);
    return span_ns < walls_ns ? (uint64_t)((double)summed_ns * (double)span_ns / (double)walls_ns)
                              : summed_ns;
}

void finding_price(struct finding *finding, enum nature nature, struct gain gain) {
    uint64_t saving_ns = wall_saving_ns(finding, gain.saving_ns);
    bool is_measurable = saving_ns >= MEASURABLE_NS && (!gain.is_replayed || gain.share >= 0.001);
    finding->nature = nature;
    finding->gain = gain;
    finding->saving_ns = is_measurable ? saving_ns : 0;
    finding->severity = finding->gate_severity = severity_of(nature, gain);
}

void findings_level(finding_list findings) {
    enum { FAR_MORE = 5 };
    double least_share[COUNT_OF(severity_names)] = {1, 1, 1};
    FOR_EACH (finding, findings)
        if (!finding->extent && finding->gain.share < least_share[finding->severity])
            least_share[finding->severity] = finding->gain.share;
    FOR_EACH (finding, findings)
        for (enum severity graver = finding->severity + 1; graver <= SEVERITY_ERROR; graver++)
            if (!finding->kernel && finding->gain.share >= 0.5 &&
                finding->gain.share >= FAR_MORE * least_share[graver])
                finding->severity = graver;
}
