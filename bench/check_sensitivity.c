/*
 * The smallest injected error that a series' later checks catch 99 times in 100, on normal data at
 * 1024^3, relative to the root mean square of D; and the longest k at which one dropped term is
 * caught as often at 64 x 64, by a first check and by a later one.
 */
#include "tests/verify/rig.h"

enum { TRIALS = 100, SIDE = 1024, LONGEST = 1 << 16 };

static bool nearly_always_caught(struct recipe recipe, void (*tamper)(const struct trial *),
                                 double amount, bool first)
{
    int missed = 0;
    for (recipe.seed = 0; recipe.seed < TRIALS && missed <= TRIALS / 100; recipe.seed++) {
        struct trial trial = rig_trial(&recipe);
        struct gs_result result;
        trial.check.audit = first, trial.tamper = tamper, trial.amount = amount;
        /* Narrow types take no odd k, so the term is added to what was asked. */
        if (!tamper)
            rig_drop_terms(&trial.asked, -1);
        missed += !rig_try(&trial, &result) || result.verdict.outcome != GS_OUTCOME_wrong;
    }
    return missed <= TRIALS / 100;
}

/* By halving an interval of powers of two. */
static void print_smallest(FILE *row, struct recipe recipe, void (*tamper)(const struct trial *))
{
    const struct rig_types *types = rig_types_named(recipe.types);
    double size = sqrt(SIDE * gs_type_of(types->a).parts);
    int caught = 3, missed = gs_type_of(types->d).bits == 64 ? -50 : -22;
    if (types->d == GS_R_32I) {
        fprintf(row, " %10s", nearly_always_caught(recipe, tamper, 1, false) ? "1 unit" : "over 1");
        return;
    }
    while (caught - missed > 1) {
        int middle = (caught + missed) / 2;
        *(nearly_always_caught(recipe, tamper, ldexp(size, middle), false) ? &caught : &missed) =
            middle;
    }
    caught == 3 ? fprintf(row, " %10s", "none") : fprintf(row, " %10.2g", ldexp(1, caught));
}

static void print_longest(FILE *row, struct recipe recipe, bool first)
{
    int caught = 4, missed = ilogb(LONGEST) + 1;
    recipe.m = recipe.n = 64, recipe.pad = 16;
    for (int middle = missed - 1; missed - caught > 1; middle = (caught + missed) / 2) {
        recipe.k = 1L << middle;
        *(nearly_always_caught(recipe, NULL, 0, first) ? &caught : &missed) = middle;
    }
    caught == 4 ? fprintf(row, " %10s", "none") : fprintf(row, " %10ld", 1L << caught);
}

static void *print_row(void *types)
{
    char text[128];
    FILE *row = fmemopen(text, sizeof text, "w");
    struct recipe recipe = {types, NULL, SIDE, SIDE, SIDE, .transa = GS_OP_T};
    rig_open();
    print_smallest(row, recipe, rig_spoil_element);
    print_smallest(row, recipe, rig_spoil_tile);
    print_longest(row, recipe, true);
    print_longest(row, recipe, false);
    fclose(row);
    printf("%-14s%s\n", recipe.types, text);
    return NULL;
}

int main(void)
{
    static char *const types[] = {"f64",  "f32",      "tf32",   "f16",       "f16 in f16",
                                  "bf16", "bf16>f32", "i8>i32", "e4m3>bf16", "e4m3>f32 fast",
                                  "e4m3", "cf64",     "cf32",   "planar f16"};
    pthread_t threads[GS_COUNT(types)];
    rig_open();
    printf("%-14s %10s %10s %10s %10s\n", "types", "element", "16x16 tile", "k, first", "k, later");
    for (size_t i = 0; i < GS_COUNT(types); i++)
        if (pthread_create(&threads[i], NULL, print_row, types[i]) != 0)
            return 1;
    for (size_t i = 0; i < GS_COUNT(types); i++)
        pthread_join(threads[i], NULL);
    return 0;
}
