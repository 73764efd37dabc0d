/* The combinations of types that each entry point has, and the nearest one to a call's. */
#include "analyzer/cublas/edit_text.h"
#include "analyzer/refusals/requirements.h"
#include "analyzer/refusals/topics.h"
#include "core/cublas/compute.h"

enum { EX = 1, GROUPED = 2, LT = 4, PLANAR = 8 };

struct combination {
    int64_t compute, scale, type[GS_MATRICES];
    unsigned where;
};

#define ROW(where, compute, scale, a, b, c, d)                                    \
    {                                                                             \
        GS_COMPUTE_##compute, GS_##scale, {GS_##a, GS_##b, GS_##c, GS_##d}, where \
    }
#define PLAIN(where, compute, scale, in, out) ROW(where, compute, scale, in, in, out, out)
#define NARROW(a, b, c, d) ROW(LT, 32F, R_32F, R_##a, R_##b, R_##c, R_##d)
#define NARROW_ROWS(a, b, d)                                                  \
    NARROW(a, b, 16BF, 16BF), NARROW(a, b, 16F, 16F), NARROW(a, b, 32F, 32F), \
        NARROW(a, b, 16BF, d), NARROW(a, b, 16F, d)
#define MIXED_FP8_ROWS(a, b) \
    NARROW_ROWS(a, b, 8F_E4M3), NARROW(a, b, 16BF, 8F_E5M2), NARROW(a, b, 16F, 8F_E5M2)

/* A compute type here stands for its pedantic, fast and emulated forms too. Of two rows that are
   as near, the first is taken. */
static const struct combination combinations[] = {
    PLAIN(EX | LT, 32I, R_32I, R_8I, R_32I),
    PLAIN(EX | LT | GROUPED, 32F, R_32F, R_16BF, R_16BF),
    PLAIN(EX | LT | GROUPED, 32F, R_32F, R_16F, R_16F),
    PLAIN(EX | LT, 16F, R_16F, R_16F, R_16F),
    PLAIN(EX | LT, 32F, R_32F, R_16BF, R_32F),
    PLAIN(EX | LT, 32F, R_32F, R_16F, R_32F),
    PLAIN(EX | LT, 32F, R_32F, R_8I, R_32F),
    PLAIN(LT, 32I, R_32F, R_8I, R_8I),
    PLAIN(EX | LT | GROUPED, 32F, R_32F, R_32F, R_32F),
    PLAIN(EX | LT | GROUPED, 64F, R_64F, R_64F, R_64F),
    PLAIN(EX | LT, 32F, C_32F, C_8I, C_32F),
    PLAIN(EX | LT, 32F, C_32F, C_32F, C_32F),
    PLAIN(EX | LT, 64F, C_64F, C_64F, C_64F),
    PLAIN(PLANAR, 32F, C_32F, C_16F, C_16F),
    PLAIN(PLANAR, 32F, C_32F, C_16F, C_32F),
    PLAIN(PLANAR, 32F, C_32F, C_16BF, C_16BF),
    PLAIN(PLANAR, 32F, C_32F, C_16BF, C_32F),
    NARROW_ROWS(8F_E4M3, 8F_E4M3, 8F_E4M3),
    MIXED_FP8_ROWS(8F_E4M3, 8F_E5M2),
    MIXED_FP8_ROWS(8F_E5M2, 8F_E4M3),
    NARROW_ROWS(4F_E2M1, 4F_E2M1, 4F_E2M1),
};

/* The row's compute type that a call's is a form of. The classic API still takes a data type. */
static int64_t plain_compute(const struct gs_diagnosis *diagnosis, int64_t compute)
{
    if (gs_compute_of(compute).plain >= 0 || gs_is(diagnosis, GS_TRAIT_LT))
        return gs_compute_of(compute).plain;
    return compute == GS_R_16F                          ? GS_COMPUTE_16F
           : compute == GS_R_32I                        ? GS_COMPUTE_32I
           : compute == GS_R_32F || compute == GS_C_32F ? GS_COMPUTE_32F
           : compute == GS_R_64F || compute == GS_C_64F ? GS_COMPUTE_64F
                                                        : -1;
}

bool gs_type_holds(int64_t wide, int64_t narrow)
{
    struct gs_type to = gs_type_of(wide), from = gs_type_of(narrow);
    if (to.parts < from.parts || !from.parts)
        return wide == narrow;
    if (from.exponent_bits > 0)
        return to.exponent_bits >= from.exponent_bits && to.fraction_bits >= from.fraction_bits;
    return wide == narrow ||
           (to.exponent_bits > 0 ? to.fraction_bits + 1 >= from.bits : to.bits > from.bits);
}

static bool is_offered(struct gs_diagnosis *diagnosis, const struct combination *row)
{
    const struct gs_problem *problem = &diagnosis->call.problem;
    const struct gs_api *api = &gs_apis[problem->api];
    unsigned where = gs_is(diagnosis, GS_TRAIT_GROUPED) ? GROUPED
                     : gs_is(diagnosis, GS_TRAIT_LT)    ? LT
                                                        : EX;
    if (where == LT && (problem->a.plane_offset || problem->d.plane_offset))
        where |= PLANAR;
    if (api->compute_type != GS_ANY &&
        (row->compute != api->compute_type || row->scale != api->scale_type))
        return false;
    return (row->where & where) && !gs_unmet(diagnosis, GS_SET_TYPE, row->type[GS_A]) &&
           !gs_unmet(diagnosis, GS_SET_TYPE, row->type[GS_D]);
}

enum { LOSS = 100 };

/* A change that loses precision is worse than any that do not; converting the inputs is worse
   than converting the output, and that than naming another compute type. */
static int distance(struct gs_diagnosis *diagnosis, const struct combination *row)
{
    static const int weights[GS_MATRICES] = {12, 12, 4, 6};
    const struct gs_desc *desc = &diagnosis->call.problem.desc;
    int64_t compute = plain_compute(diagnosis, desc->compute_type);
    int sum = 2 * (compute != row->compute) +
              (gs_is(diagnosis, GS_TRAIT_LT) && desc->scale_type != row->scale);
    GS_EACH_OPERAND (operand, diagnosis) {
        int64_t type = gs_operand(diagnosis, operand)->type;
        if (type != row->type[operand])
            sum += weights[operand] + (gs_type_holds(row->type[operand], type) ? 0 : LOSS);
    }
    return sum;
}

static const struct combination *nearest(struct gs_diagnosis *diagnosis)
{
    const struct combination *best = NULL;
    for (size_t i = 0; i < GS_COUNT(combinations); i++)
        if (is_offered(diagnosis, &combinations[i]) &&
            (!best || distance(diagnosis, &combinations[i]) < distance(diagnosis, best)))
            best = &combinations[i];
    return best;
}

static const char *describe_types(struct gs_diagnosis *diagnosis, const struct combination *row)
{
    const char *text = "";
    GS_EACH_OPERAND (operand, diagnosis) {
        int64_t type = gs_operand(diagnosis, operand)->type;
        if (!row || row->type[operand] != type)
            text = gs_format(diagnosis->pool, "%s%s%c as %s", text, *text ? ", " : "",
                             'A' + operand, GS_NAME(TYPE, row ? row->type[operand] : type));
    }
    return text;
}

static void check_matrix_types(struct gs_diagnosis *diagnosis, const struct combination *row)
{
    const struct gs_problem *problem = &diagnosis->call.problem;
    const char *changes = describe_types(diagnosis, row);
    if (!*changes)
        return;
    enum gs_effect effect = distance(diagnosis, row) < LOSS ? GS_KEEPS : GS_ALTERS;
    bool unscales = gs_is_narrow(problem->a.type) && !gs_is_narrow(row->type[GS_A]) &&
                    problem->desc.a_scale_pointer;
    const char *fix = gs_format(diagnosis->pool, "Store %s, which %s%s.", changes,
                                effect == GS_KEEPS ? "holds every value" : "may round",
                                unscales ? ", and apply the scales yourself" : "");
    const struct gs_requirement *need = NULL;
    GS_EACH_OPERAND (operand, diagnosis)
        need = need ? need : gs_unmet(diagnosis, GS_SET_TYPE, gs_operand(diagnosis, operand)->type);
    const char *hint = "";
    if (!gs_is(diagnosis, GS_TRAIT_LT) && gs_is_narrow(problem->a.type))
        hint = " Only cublasLtMatmul takes FP8 and FP4.";
    else if (problem->a.type == GS_R_8F_E5M2 && problem->b.type == GS_R_8F_E5M2)
        hint = " One of two FP8 inputs must be CUDA_R_8F_E4M3.";
    else if (problem->a.type == GS_C_16F || problem->a.type == GS_C_16BF)
        hint = " Complex 16-bit types exist only as planar layouts in cuBLASLt.";
    if (need)
        gs_report_unmet(diagnosis, need, effect, fix);
    else
        gs_fault(diagnosis, "types", effect, "%s has no product of %s.%s\n%s",
                 gs_apis[problem->api].name, describe_types(diagnosis, NULL), hint, fix);

    if (gs_is_narrow(problem->a.type) && !gs_is_narrow(row->type[GS_A])) {
        GS_CHANGE_FIELD(diagnosis, &problem->desc.a_scale_mode, GS_SCALE_SCALAR_32F);
        GS_CHANGE_FIELD(diagnosis, &problem->desc.b_scale_mode, GS_SCALE_SCALAR_32F);
        GS_CHANGE(diagnosis, ALIGNMENT, GS_POINTER_a_scale, 0);
        GS_CHANGE(diagnosis, ALIGNMENT, GS_POINTER_b_scale, 0);
        GS_CHANGE_FIELD(diagnosis, &problem->desc.fast_accum, 0);
    }
    for (int operand = 0; operand < GS_MATRICES; operand++)
        GS_CHANGE(diagnosis, TYPE, operand, row->type[operand]);
    if (gs_is_matmul(diagnosis) && problem->c.type != problem->d.type &&
        problem->c.type != GS_TYPE_UNSET)
        GS_CHANGE_FIELD(diagnosis, &problem->modes.in_place, false);
}

/* Whether the row has this form of its compute type. */
static bool has_form(const struct gs_diagnosis *diagnosis, const struct combination *row,
                     int64_t compute)
{
    bool fast = gs_compute_of(compute).is_fast, pedantic = gs_compute_of(compute).is_pedantic;
    if (gs_is(diagnosis, GS_TRAIT_GROUPED))
        return !(fast || pedantic) ||
               (row->type[GS_A] == GS_R_32F && (pedantic || compute == GS_COMPUTE_32F_FAST_TF32)) ||
               (row->type[GS_A] == GS_R_64F && pedantic);
    if (fast && row->type[GS_A] != row->type[GS_B])
        return false;
    return !pedantic || !(gs_is_narrow(row->type[GS_A]) || row->where == PLANAR);
}

static void check_compute_type(struct gs_diagnosis *diagnosis, const struct combination *row)
{
    const struct gs_desc *desc = &diagnosis->call.problem.desc;
    const struct gs_requirement *need = gs_unmet(diagnosis, GS_SET_COMPUTE, desc->compute_type);
    int64_t plain = plain_compute(diagnosis, desc->compute_type);
    if (plain == row->compute && has_form(diagnosis, row, desc->compute_type) && !need)
        return;
    enum gs_effect effect =
        plain == GS_COMPUTE_64F && row->compute == GS_COMPUTE_32F ? GS_ALTERS : GS_KEEPS;
    struct gs_edit edit = GS_FIELD(diagnosis, &desc->compute_type, row->compute);
    const char *fix = gs_edit_text(diagnosis->pool, edit, &diagnosis->call);
    if (need)
        gs_report_unmet(diagnosis, need, effect, fix);
    else if (gs_type_label(desc->compute_type))
        gs_fault(
            diagnosis, "compute-type", effect,
            "The compute type is %s, which is a data type. %s inputs with a %s output take %s.\n%s",
            GS_NAME(TYPE, desc->compute_type), GS_NAME(TYPE, row->type[GS_A]),
            GS_NAME(TYPE, row->type[GS_D]), GS_NAME(COMPUTE, row->compute), fix);
    else
        gs_fault(diagnosis, "compute-type", effect,
                 "The compute type %s does not exist for %s inputs with a %s output.\n%s",
                 GS_NAME(COMPUTE, desc->compute_type), GS_NAME(TYPE, row->type[GS_A]),
                 GS_NAME(TYPE, row->type[GS_D]), fix);
    gs_fix_add(&diagnosis->fix, &diagnosis->call, edit);
}

static void check_scale_type(struct gs_diagnosis *diagnosis, int64_t type, bool compute_changed)
{
    int64_t given = diagnosis->call.problem.desc.scale_type;
    if (given == type)
        return;
    if (gs_is(diagnosis, GS_TRAIT_LT))
        gs_fault(diagnosis, "scale-type", GS_KEEPS,
                 "The scale type is %s, but these types take %s.\nSet the scale type to %s, and "
                 "pass alpha and beta as %s.",
                 GS_NAME(TYPE, given), GS_NAME(TYPE, type), GS_NAME(TYPE, type),
                 gs_scalar_c_type(type));
    else if (compute_changed)
        gs_fault(diagnosis, "scale-type", GS_KEEPS,
                 "With that compute type, alpha and beta are read as %s, whatever they point "
                 "to.\nPass alpha and beta as %s.",
                 gs_scalar_c_type(type), gs_scalar_c_type(type));
    GS_CHANGE(diagnosis, SCALE_TYPE, .value = type);
}

/* A transform copies the ordinary types, converts between FP32 and the 16-bit ones, and makes
   integers on the way to or from a tiled order. */
static void check_transform_types(struct gs_diagnosis *diagnosis)
{
    const struct gs_problem *problem = &diagnosis->call.problem;
    int64_t from = problem->a.type, to = problem->c.type;
    bool floating = gs_type_of(from).format == GS_FORMAT_IEEE && gs_type_of(from).bits >= 16;
    bool ordinary = floating || from == GS_R_8I || from == GS_R_32I;
    bool halves = (from == GS_R_32F && (to == GS_R_16F || to == GS_R_16BF)) ||
                  (to == GS_R_32F && (from == GS_R_16F || from == GS_R_16BF));
    bool tiles = (to == GS_R_8I || to == GS_R_32I) &&
                 (problem->a.order > GS_ORDER_ROW) != (problem->c.order > GS_ORDER_ROW);
    if (!(from == to && ordinary) && !halves && !tiles) {
        to = ordinary ? from : gs_type_of(from).parts == 2 ? GS_C_64F : GS_R_64F;
        gs_fault(diagnosis, "types", GS_KEEPS,
                 "cublasLtMatrixTransform does not go from %s to %s in these orders.\nTransform "
                 "from and to %s, and convert in a kernel of your own.",
                 GS_NAME(TYPE, from), GS_NAME(TYPE, problem->c.type), GS_NAME(TYPE, to));
        for (int operand = 0; operand < GS_MATRICES; operand++)
            GS_CHANGE(diagnosis, TYPE, operand, to);
    }
    int64_t scale = to == GS_R_64F || to == GS_C_64F ? to
                    : gs_type_of(to).parts == 2      ? GS_C_32F
                                                     : GS_R_32F;
    /* A mere copy does no arithmetic. */
    double alpha[2] = {1, 0};
    if (diagnosis->call.alpha.known && gs_type_bits(problem->desc.scale_type))
        gs_scalar_decode(&diagnosis->call.alpha, problem->desc.scale_type, alpha);
    bool copies = alpha[0] == 1 && from == problem->c.type && problem->modes.beta_is_zero &&
                  GS_MAX(problem->a.order, problem->c.order) <= GS_ORDER_ROW &&
                  (problem->desc.transa == GS_OP_N) == (problem->a.order == problem->c.order) &&
                  !gs_is_narrow(problem->desc.scale_type);
    int since = diagnosis->count;
    if (problem->desc.scale_type != to || to == GS_R_8I || problem->a.type != to)
        check_scale_type(diagnosis, scale, true);
    gs_doubt_faults(diagnosis, since, copies);
}

/* For an entry point whose name gives its types. */
static void use_single_precision(struct gs_diagnosis *diagnosis, const struct gs_requirement *need)
{
    const struct gs_problem *problem = &diagnosis->call.problem;
    const struct gs_api *api = gs_apis, *used = &gs_apis[problem->api];
    while (api->signature != used->signature || api->integer_bits != used->integer_bits ||
           api->input_type != GS_R_32F)
        api++;
    gs_report_unmet(
        diagnosis, need, GS_KEEPS,
        gs_format(diagnosis->pool, "Store the operands as CUDA_R_32F, and call %s.", api->name));
    GS_CHANGE_FIELD(diagnosis, &problem->api, api - gs_apis);
    for (int operand = 0; operand < GS_MATRICES; operand++)
        GS_CHANGE(diagnosis, TYPE, operand, GS_R_32F);
}

/* A classic call may return from an empty batch first. With a fast or an emulated compute type,
   cuBLASLt may take the output for one of the inputs' type. */
static bool types_go_unread(const struct gs_diagnosis *diagnosis)
{
    const struct gs_problem *problem = &diagnosis->call.problem;
    int64_t compute = problem->desc.compute_type, type = problem->a.type;
    if (!gs_is_matmul(diagnosis))
        return problem->d.batch_count == 0 && !gs_is(diagnosis, GS_TRAIT_GROUPED);
    bool fitting_inputs = compute == GS_COMPUTE_64F_EMULATED_FIXEDPOINT
                              ? type == GS_R_64F || type == GS_C_64F
                              : type == GS_R_32F || type == GS_C_32F;
    return gs_compute_of(compute).is_fast && fitting_inputs && problem->b.type == type &&
           problem->c.type == problem->d.type && problem->d.type != type;
}

void gs_diagnose_types(struct gs_diagnosis *diagnosis)
{
    const struct gs_problem *problem = &diagnosis->call.problem;
    if (gs_is_kind(diagnosis, GS_KIND_TRANSFORM)) {
        check_transform_types(diagnosis);
        return;
    }
    const struct gs_requirement *need =
        gs_unmet(diagnosis, GS_SET_TYPE, gs_apis[problem->api].input_type);
    if (gs_apis[problem->api].input_type != GS_ANY) {
        if (need)
            use_single_precision(diagnosis, need);
        return;
    }
    const struct combination *row = nearest(diagnosis);
    int64_t compute = problem->desc.compute_type;
    bool lenient = types_go_unread(diagnosis);
    int since = diagnosis->count;
    check_matrix_types(diagnosis, row);
    check_compute_type(diagnosis, row);
    check_scale_type(diagnosis, row->scale, compute != problem->desc.compute_type);
    gs_doubt_faults(diagnosis, since, lenient);
}
