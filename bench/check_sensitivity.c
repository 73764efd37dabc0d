/*
 * The smallest injected error that a series' later checks catch 99 times in 100, on normal data at
 * 1024^3, relative to the root mean square of D; and the longest k at which one dropped term is
 * caught as often at 128 x 128, by a first check and by a later one.
 */
#include "tests/verify/rig.h"

enum { TRIALS = 100, SIDE = 1024, LONGEST = 1 << 18 };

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
static void print_smallest(struct recipe recipe, void (*tamper)(const struct trial *))
{
    const struct rig_types *types = rig_types_named(recipe.types);
    double size = sqrt(SIDE * gs_type_of(types->a).parts) * (types->a == GS_R_8I ? 900 : 1);
    int caught = 3, missed = types->d == GS_R_32I ? -1 - ilogb(size) : -54;
    if (types->d == GS_R_32I && nearly_always_caught(recipe, tamper, 1, false)) {
        printf(" %10s", "1 unit");
        return;
    }
    while (caught - missed > 1) {
        int middle = (caught + missed) / 2;
        *(nearly_always_caught(recipe, tamper, ldexp(size, middle), false) ? &caught : &missed) =
            middle;
    }
    caught == 3 ? printf(" %10s", "none") : printf(" %10.2g", ldexp(1, caught));
}

static void print_longest(struct recipe recipe, bool first)
{
    int caught = 4, missed = ilogb(LONGEST) + 1;
    recipe.m = recipe.n = 128, recipe.pad = 16;
    for (int middle = missed - 1; missed - caught > 1; middle = (caught + missed) / 2) {
        recipe.k = 1L << middle;
        *(nearly_always_caught(recipe, NULL, 0, first) ? &caught : &missed) = middle;
    }
    caught == 4 ? printf(" %10s", "none") : printf(" %10ld", 1L << caught);
}

int main(int argc, char **argv)
{
    static const char *const all[] = {"f64",        "f32",      "tf32",          "f16",
                                      "f16 in f16", "bf16",     "bf16>f32",      "i8>i32",
                                      "e4m3>bf16",  "e4m3>f32", "e4m3>f32 fast", "e4m3",
                                      "cf64",       "cf32",     "planar f16"};
    rig_open();
    printf("%-14s %10s %10s %10s %10s\n", "types", "element", "16x16 tile", "k, first", "k, later");
    for (int i = 0; i < (argc > 1 ? argc - 1 : (int)GS_COUNT(all)); i++) {
        struct recipe recipe = {
            argc > 1 ? argv[i + 1] : all[i], NULL, SIDE, SIDE, SIDE, .transa = GS_OP_T};
        printf("%-14s", recipe.types);
        print_smallest(recipe, rig_spoil_element);
        print_smallest(recipe, rig_spoil_tile);
        print_longest(recipe, true);
        print_longest(recipe, false);
        putchar('\n');
        fflush(stdout);
    }
    return 0;
}
