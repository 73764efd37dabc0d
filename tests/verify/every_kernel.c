/* A few small products that between them reach every kernel and each way of sharing out its work.
   They are quick enough for compute-sanitizer. */
#include "tests/verify/rig.h"

#define TN .transa = GS_OP_T

enum manner { LATER, FIRST, FULL };

static const struct {
    struct recipe recipe;
    enum manner manner;
    int dropped;
    double spoiled;
} products[] = {
    {.recipe = {.types = "bf16", "cublasGemmEx", 40, 72, 48, .beta = {0.5}}},
    {.recipe = {.types = "f16", NULL, 33, 9, 21, TN, .epilogue = GS_EPILOGUE_BIAS}},
    {.recipe = {.types = "i8>i32", NULL, 16, 8, 32, TN}},
    {.recipe = {.types = "e4m3>bf16",
                NULL,
                16,
                16,
                128,
                TN,
                .a_scale_mode = GS_SCALE_VEC128_32F,
                .b_scale_mode = GS_SCALE_VEC128_32F}},
    {.recipe = {.types = "cf64", NULL, 5, 6, 7}},
    {.recipe = {.types = "f32", NULL, 4, 4, 4, 20}},
    {.recipe = {.types = "f32", NULL, 4, 4, 64}, FIRST, .dropped = 8},
    {.recipe = {.types = "f16", NULL, 8, 1, 16, .transb = GS_OP_T, .epilogue = GS_EPILOGUE_BGRADA}},
    {.recipe = {.types = "bf16", NULL, 40, 8, 264}, FULL, .spoiled = 30},
    {.recipe = {.types = "e4m3>bf16", NULL, 16, 16, 144, TN}, FULL},
    {.recipe = {.types = "f64", NULL, 2, 2, 40}, FULL},
};

int main(void)
{
    int failures = 0;
    rig_open();
    for (size_t i = 0; i < GS_COUNT(products); i++) {
        struct trial trial = rig_trial(&products[i].recipe);
        struct gs_result result;
        trial.check.audit = products[i].manner == FIRST,
        trial.check.full = products[i].manner == FULL;
        trial.check.fingerprints = true;
        trial.amount = products[i].spoiled, trial.tamper = trial.amount ? rig_spoil_element : NULL;
        rig_drop_terms(&trial.done, products[i].dropped);
        int expected = trial.tamper || products[i].dropped ? GS_OUTCOME_wrong : GS_OUTCOME_fine;
        if (rig_try(&trial, &result) && result.verdict.outcome == expected &&
            gs_verifier_take(rig_verifier, &result) && result.is_fingerprint)
            continue;
        rig_print(stderr, &products[i].recipe, &result);
        failures++;
    }
    return failures > 0;
}
