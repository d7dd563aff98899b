#include "engine/attention.h"
#include "engine/busy_finding.h"
#include "engine/wording.h"
#include "rules/rules.h"
#include "timeline/replay.h"

/* A fused kernel still does the products, or under a causal mask half of them. It may have tensor
 * cores where these have none. */
static double left_of(const struct analysed_run *run, const struct site *site) {
    matmul_list list = matmuls_at(run->matmuls, site);
    double left = 0;
    FOR_EACH (matmul, list) {
        double peak =
            card_flops_per_ns(matmul->card, matmul->type < MATH_TF32 ? MATH_TF32 : matmul->type);
        if (peak && matmul_call_ns(matmul))
            left += matmul_share_of_site(run->matmuls, matmul, site) * matmul->product->flops / 2 /
                    peak / matmul_call_ns(matmul);
    }
    return left;
}

static bool passes_through(const struct trace *trace, const char *text) {
    for (const struct frame *frame = trace->frames.items; trace->user && frame < trace->user;
         frame++)
        if ((frame->function && strstr(frame->function, text)) || strstr(frame->module, text))
            return true;
    return false;
}

static const char *advice_for(const struct finding *finding) {
    const struct trace *trace = finding->trace;
    if (passes_through(trace, "_scaled_dot_product_attention_math"))
        return "scaled_dot_product_attention() has fallen back to its plain form. Give it tensors "
               "of four dimensions whose last is contiguous and a multiple of 8; under "
               "sdpa_kernel(SDPBackend.EFFICIENT_ATTENTION) it says what is in the way.";
    if (passes_through(trace, "multi_head_attention_forward"))
        return "pass need_weights=False to MultiheadAttention, which then uses a fused kernel.";
    if (passes_through(trace, "transformers."))
        return "load the model with attn_implementation=\"sdpa\", and do not ask it for "
               "output_attentions.";
    switch (finding_framework(finding)) {
    case PYTORCH:
        return "replace the two products and the softmax with "
               "torch.nn.functional.scaled_dot_product_attention(q, k, v). Pass is_causal=True in "
               "place of a causal mask, dropout_p= in place of a dropout, and scale= unless that "
               "is 1/sqrt(head size).";
    case JAX:
        return "use jax.nn.dot_product_attention(q, k, v, implementation=\"cudnn\").";
    default:
        return "use a fused kernel, such as cuDNN's scaled dot product attention or "
               "FlashAttention.";
    }
}

static finding_list find(const struct analysed_run *run) {
    finding_list findings = {0};
    struct account slow = {0};
    const struct matmul *largest = NULL;
    for (size_t i = 0; !run->ignores_time && i < run->timelines->list.count; i++) {
        const struct timeline *timeline = run->timelines->list.items[i];
        struct attention attention = attention_of(run, timeline);
        largest = largest ? largest : attention.largest;
        FOR_EACH (charge, timeline->busy.charges) {
            const double *part = index_get(&attention.parts, hash_mix(0, (uintptr_t)charge->site));
            if (part)
                slow_work_add(&slow, charge, *part, left_of(run, charge->site));
        }
    }
    struct finding *finding =
        largest ? busy_finding_of(&unfused_attention, run, slow.charges, false) : NULL;
    if (!finding)
        return findings;
    struct attention_shape shape = attention_shape_of(largest);
    finding->headline = arena_format("attention as separate products and a softmax takes %s",
                                     busy_finding_share(run, finding));
    busy_finding_explain(
        finding,
        arena_format("each time, %s of %s × %s scores (%s) go through memory again and again",
                     text_amount(shape.heads, "block"), text_count(shape.sizes[0]),
                     text_count(shape.sizes[1]),
                     text_bytes(shape.heads * shape.sizes[0] * shape.sizes[1] *
                                data_type_bits(largest->product->kind.output_type) / 8)));
    finding->advice =
        arena_format("%s The results stay the same, but for rounding.", advice_for(finding));
    LIST_ADD(findings, finding);
    return findings;
}

const struct rule unfused_attention = {
    .name = "unfused-attention",
    .summary = "Attention is computed as a product, a softmax and another product.",
    .why = "The scores grow with the square of the sequence's length, and each kernel reads and "
           "writes them all. A fused kernel keeps them on the chip.",
    .fires = "A kernel with softmax in its name runs between two products over the same scores, "
             "for at least 64 queries and keys and a head of at most 256. All from the first "
             "product to the last counts, in the backward pass too. It must save a twentieth of a "
             "step, and a tenth for a warning. The bound leaves half of the products, at the "
             "device's peak, and none of the host's time for those launches.",
    .fix = "Use a fused kernel, such as PyTorch's scaled_dot_product_attention.",
    .caveat = "A fused kernel does not return the weights, and takes no other change to the scores "
              "than a scale, a mask and a bias; FlexAttention takes more.",
    .blame = BLAME_USER,
    .spared_on_host = EDIT_NO_HOST_TIME | EDIT_NO_SHORT_GAP,
    .find = find,
};
