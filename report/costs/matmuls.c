#include "costs/matmuls.h"

struct at_site {
    matmul_list list;
    double weight;
};

product_uses site_product_uses(const struct site *site) {
    product_uses uses = {0};
    FOR_EACH (product, site->products)
        if (product->direct_calls)
            LIST_ADD(uses, (struct product_use){product, product->direct_calls});
    for (size_t i = 0; site->graph && site_work_calls(site) && i < site->graph->products.count; i++)
        LIST_ADD(uses, (struct product_use){site->graph->products.items[i], site_work_calls(site)});
    return uses;
}

static double weight_of(const struct matmul *matmul) {
    double ns = product_least_ns(matmul->product, matmul->card, matmul->type);
    return (double)matmul->timed_calls * (ns ? ns : matmul->product->flops);
}

static struct at_site *entry_of(const struct matmuls *matmuls, const struct site *site) {
    return index_get(&matmuls->by_site, hash_mix(0, (uintptr_t)site));
}

matmul_list matmuls_at(const struct matmuls *matmuls, const struct site *site) {
    const struct at_site *entry = entry_of(matmuls, site);
    return entry ? entry->list : (matmul_list){0};
}

double matmul_share_of_site(const struct matmuls *matmuls, const struct matmul *matmul,
                            const struct site *site) {
    const struct at_site *entry = entry_of(matmuls, site);
    return entry && entry->weight ? weight_of(matmul) / entry->weight : 0;
}

static struct matmul *new_matmul(struct symbolizer *symbolizer, const struct product *product) {
    struct matmul *matmul = NEW(struct matmul);
    const struct site *site = product->sites.items[0];
    *matmul = (struct matmul){product, site, .card = process_card(site->process, site->device)};
    matmul->type =
        arithmetic_used(product, matmul->card, site->kernel ? kernel_name(symbolizer, site) : "");
    return matmul;
}

static void add_to_sites(struct matmuls *matmuls, const struct matmul *matmul) {
    FOR_EACH (site, matmul->product->sites) {
        struct at_site *entry = entry_of(matmuls, site);
        if (!entry)
            entry = index_put(&matmuls->by_site, hash_mix(0, (uintptr_t)site), NEW(struct at_site));
        LIST_ADD(entry->list, matmul);
        entry->weight += weight_of(matmul);
    }
}

struct matmuls matmuls_of(const struct run *run, struct symbolizer *symbolizer, charge_list work) {
    struct index by_product = {0}, costs = {0};
    LIST(struct matmul *) all = {0};
    FOR_EACH (charge, work)
        if (charge->costs[COST_GPU_SAMPLES])
            index_put(&costs, hash_mix(0, (uintptr_t)charge->site), charge->costs);
    site_list sites = run_sites(run);
    FOR_EACH (site, sites) {
        product_uses uses = site_product_uses(site);
        FOR_EACH (use, uses) {
            uint64_t key = hash_mix((uintptr_t)site->process, use.product->order);
            struct matmul *matmul = index_get(&by_product, key);
            if (!matmul)
                LIST_ADD(all,
                         matmul = index_put(&by_product, key, new_matmul(symbolizer, use.product)));
            const uint64_t *known = index_get(&costs, hash_mix(0, (uintptr_t)matmul->site));
            matmul->calls += use.calls;
            matmul->timed_calls +=
                known && (!site->graph || known[COST_TIMED_IN_GRAPHS]) ? use.calls : 0;
        }
    }
    struct matmuls matmuls = {0};
    FOR_EACH (matmul, all) {
        LIST_ADD(matmuls.list, matmul);
        add_to_sites(&matmuls, matmul);
    }
    FOR_EACH (matmul, all) {
        FOR_EACH (site, matmul->product->sites) {
            const uint64_t *known = index_get(&costs, hash_mix(0, (uintptr_t)site));
            matmul->gpu_ns +=
                known ? (double)known[COST_GPU_NS] * matmul_share_of_site(&matmuls, matmul, site)
                      : 0;
        }
    }
    return matmuls;
}
