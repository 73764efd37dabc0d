#include "analyzer/speed/frameworks.h"

#include <inttypes.h>

#include "analyzer/model/layer_names.h"
#include "analyzer/util/text.h"

/* Outputs so many are seldom anything but a vocabulary. */
enum { LEAST_VOCABULARY = 20000 };

static const struct {
    const char *name;
    const char *words[GS_REMEDIES];
} frameworks[] = {
    {"pytorch",
     {
         [GS_REMEDY_MOVE] = "Move the tensor once, with .to(device).",
         [GS_REMEDY_BATCH] = "Stack the operands, and call torch.bmm or torch.matmul once.",
         [GS_REMEDY_ELEMENTWISE] = "Write a @ b as (a.unsqueeze(-1) * b.unsqueeze(-3)).sum(-2).",
         [GS_REMEDY_TF32] = "call torch.set_float32_matmul_precision(\"high\")",
         [GS_REMEDY_FP16] = "Use torch.float16 in place of torch.bfloat16.",
         [GS_REMEDY_TRANSPOSE] = "Write the product as x @ w.t(), with x and w both contiguous.",
         [GS_REMEDY_PAD] = "Give the layer that size: padding at each call costs a copy.",
         [GS_REMEDY_PAD_LENGTH] =
             "In Transformers, give pad_to_multiple_of to the tokenizer or the collator.",
         [GS_REMEDY_PACK] = "For a slice of a tensor, call .contiguous() once.",
         [GS_REMEDY_COPY] = "For a slice of a tensor, call .clone() once.",
         [GS_REMEDY_GROUP] = ("torch.nn.functional.grouped_mm, or in transformers "
                              "experts_implementation=\"grouped_mm\""),
         [GS_REMEDY_FEWER_SHAPES] = "(pad_to_multiple_of, in a tokenizer or a collator)",
         [GS_REMEDY_GRAPH] = "torch.cuda.graph, or torch.compile with mode=\"reduce-overhead\"",
     }},
    {"jax",
     {
         [GS_REMEDY_MOVE] = "Move the array once, with jax.device_put.",
         [GS_REMEDY_BATCH] = "Stack the operands, and use jax.vmap in place of the loop.",
         [GS_REMEDY_ELEMENTWISE] =
             "Write a @ b as (a[..., None] * b[..., None, :, :]).sum(-2), under jax.jit.",
         [GS_REMEDY_TF32] = "set jax_default_matmul_precision to \"tensorfloat32\"",
         [GS_REMEDY_FP16] = "Use jnp.float16 in place of jnp.bfloat16.",
         [GS_REMEDY_PAD] = "Use jnp.pad where the array is made.",
         [GS_REMEDY_PAD_LENGTH] =
             "Use jnp.pad before the jitted function, which then compiles less often.",
         [GS_REMEDY_GROUP] = "jax.lax.ragged_dot",
         [GS_REMEDY_GRAPH] = "put all of it in one jax.jit",
     }},
    {"cupy",
     {
         [GS_REMEDY_MOVE] = "Copy the array once, into one from CuPy's default memory pool.",
         [GS_REMEDY_BATCH] = "Stack the operands, and call cupy.matmul once.",
         [GS_REMEDY_ELEMENTWISE] = "Write a @ b as (a[..., None] * b[..., None, :, :]).sum(-2).",
         [GS_REMEDY_TF32] = "set CUPY_TF32=1",
         [GS_REMEDY_TRANSPOSE] = "Write the product as x @ w.T, with x and w both C-contiguous.",
         [GS_REMEDY_PAD] = "Use cupy.pad where the array is made.",
         [GS_REMEDY_PAD_LENGTH] = "Use cupy.pad where the array is made.",
         [GS_REMEDY_PACK] = "For a slice of an array, call cupy.ascontiguousarray once.",
         [GS_REMEDY_COPY] = "For a slice of an array, call .copy() once.",
         [GS_REMEDY_GRAPH] = "Stream.begin_capture",
     }},
    {"ggml",
     {
         [GS_REMEDY_BATCH] = "Stack the operands in a third dimension, and call ggml_mul_mat once.",
         [GS_REMEDY_FP16] = "Convert the model to F16 in place of BF16.",
         [GS_REMEDY_PAD] = "Size the tensor with GGML_PAD.",
         [GS_REMEDY_PAD_LENGTH] = "Size the tensors with GGML_PAD.",
         [GS_REMEDY_PACK] = "For a view, call ggml_cont once.",
         [GS_REMEDY_COPY] = "For a view, call ggml_cont once.",
     }},
};

const char *gs_remedy_words(const struct gs_series *series, enum gs_remedy remedy,
                            const char *otherwise)
{
    for (size_t i = 0; i < GS_COUNT(frameworks); i++)
        if (gs_process_has_framework(series->process, frameworks[i].name))
            return frameworks[i].words[remedy] ? frameworks[i].words[remedy] : otherwise;
    return otherwise;
}

const char *gs_remedy_words_of_run(const struct gs_model *model, enum gs_remedy remedy,
                                   const char *otherwise)
{
    for (size_t i = 0; i < GS_COUNT(frameworks); i++)
        GS_EACH (process, model->processes)
            if (gs_process_has_framework(process, frameworks[i].name))
                return frameworks[i].words[remedy] ? frameworks[i].words[remedy] : otherwise;
    return otherwise;
}

/* In the forward pass of a linear layer, the tokens are B, and m and k are the weight's sizes. */
static bool is_linear_forward(const struct gs_series *part)
{
    const struct gs_problem *problem = &part->problem->values;
    return part->where.layer && *part->where.layer->name && part->where.pass == GS_FORWARD &&
           problem->d.batch_count == 1 && problem->desc.transb == GS_OP_N;
}

const char *gs_size_in_model(struct gs_pool *pool, const struct gs_series *series,
                             enum gs_size size, int64_t unit)
{
    const struct gs_problem *problem = &series->problem->values;
    const struct gs_series *part = series->parts ? series->parts : series;
    int64_t value = gs_size_of(problem, size);
    if (!gs_process_has_framework(series->process, "pytorch") || size == GS_SIZE_N)
        return NULL;
    const char *layer = is_linear_forward(part) ? gs_one_line(pool, part->where.layer->name) : NULL;
    const char *what = layer ? gs_format(pool, "It is %s of %s.",
                                         size == GS_SIZE_M ? "out_features" : "in_features", layer)
                             : NULL;
    if (layer && strstr(layer, size == GS_SIZE_M ? "lora_A" : "lora_B"))
        return gs_format(pool, "It is LoRA's rank: use LoraConfig(r=%" PRId64 ").",
                         gs_round_up(value, unit));
    if (size != GS_SIZE_M || value < LEAST_VOCABULARY || (part->where.layer && !layer))
        return what;
    return gs_join(pool, what, " ",
                   gs_format(pool,
                             "For a vocabulary in Transformers, call "
                             "model.resize_token_embeddings(%" PRId64
                             ", pad_to_multiple_of=%" PRId64 ").",
                             value, unit));
}
