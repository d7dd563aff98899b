/* The matrix products, in the JSON report. */
#include "render/json/parts.h"

/* clang-format off */

static json_t *json_flops(double flops) {
    return flops < 0x1p63 ? json_integer((json_int_t)(flops + 0.5)) : json_real(flops);
}

json_t *json_matmuls(const struct ledger *ledger) {
    matmul_totals totals = matmul_totals_of(&ledger->matmuls, ledger->symbolizer);
    json_t *array = json_array();
    FOR_EACH (total, totals) {
        const struct product *product = total->lead->product;
        json_array_append_new(array, json_with_place(json_pack("{so so so so ss so so so so sb sb}",
            "m", json_count(product->sizes[PRODUCT_M]),
            "n", json_count(product->sizes[PRODUCT_N]),
            "k", json_count(product->sizes[PRODUCT_K]),
            "batch", json_count(product->sizes[PRODUCT_BATCH]),
            "type", arithmetic_names[total->lead->type],
            "calls", json_count(total->calls),
            "flops", json_flops(total->flops),
            "gpu_ns", total->timed_calls == total->calls ? json_count((uint64_t)total->gpu_ns) : json_null(),
            "api", json_text(product->api->name),
            "aligned", !product->kind.oddities,
            "varies", product->varied_sizes != 0), total->trace));
    }
    return array;
}

json_t *json_utilisation(struct utilisation utilisation) {
    return !utilisation.flops ? json_null() : json_pack("{so so so}",
        "flops", json_flops(utilisation.flops),
        "flops_per_second", json_flops(1e9 * utilisation.flops_per_ns),
        "peak_share", utilisation.peak_share ? json_real(utilisation.peak_share) : json_null());
}

/* clang-format on */
