#include "analyzer/refusals/checks.h"

void gs_fault(struct gs_diagnosis *diagnosis, const char *rule, enum gs_effect effect,
              const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *cause = gs_vformat(diagnosis->pool, format, arguments);
    va_end(arguments);
    char *fix = strchr(cause, '\n');
    *fix++ = '\0';
    /* The groups of one call often break a rule alike. */
    for (int i = 0; i < diagnosis->count; i++)
        if (strcmp(diagnosis->faults[i].cause, cause) == 0)
            return;
    if (diagnosis->count < GS_MAX_FAULTS)
        diagnosis->faults[diagnosis->count++] = (struct gs_fault){rule, cause, fix, effect, false};
}

void gs_doubt_faults(struct gs_diagnosis *diagnosis, int since, bool lenient)
{
    for (int i = since; lenient && i < diagnosis->count; i++)
        diagnosis->faults[i].suspected = true;
}

const struct gs_fault *gs_certain_fault(const struct gs_diagnosis *diagnosis)
{
    for (int i = 0; i < diagnosis->count; i++)
        if (!diagnosis->faults[i].suspected)
            return &diagnosis->faults[i];
    return NULL;
}

bool gs_is_vector(const struct gs_diagnosis *diagnosis, int operand)
{
    struct gs_shape shape = gs_problem_shape(&diagnosis->call.problem);
    return (operand == GS_B ? shape.n : shape.m) == 1;
}

bool gs_has_operand(struct gs_diagnosis *diagnosis, int operand)
{
    if (operand == GS_D)
        return gs_is_matmul(diagnosis);
    return !gs_is(diagnosis, GS_TRAIT_LT) || gs_operand(diagnosis, operand)->type != GS_TYPE_UNSET;
}

struct gs_diagnosis gs_diagnosis_of(const struct gs_call *call, struct gs_platform platform,
                                    struct gs_pool *pool)
{
    return (struct gs_diagnosis){.call = *call, .platform = platform, .pool = pool};
}

static void check_plain_call(struct gs_diagnosis *diagnosis)
{
    gs_check_arguments(diagnosis);
    gs_check_types(diagnosis);
    if (gs_is_matmul(diagnosis)) {
        gs_check_epilogue(diagnosis);
        gs_check_scaling(diagnosis);
        gs_check_epilogue_leftovers(diagnosis);
    }
    gs_check_orders(diagnosis);
    gs_check_sizes(diagnosis);
    gs_check_execution(diagnosis);
}

/* Each group is checked as a plain batch, with the changes to what they share carried along. */
static void check_groups(struct gs_diagnosis *diagnosis)
{
    struct gs_problem *problem = &diagnosis->call.problem;
    const struct gs_problem grouped = *problem;
    struct gs_group *groups = GS_NEW(diagnosis->pool, struct gs_group, (size_t)grouped.group_count);
    problem->group_count = 0;
    for (int64_t i = 0; i < grouped.group_count; i++) {
        gs_problem_set_shape(problem, &grouped.groups[i]);
        check_plain_call(diagnosis);
        struct gs_shape shape = gs_problem_shape(problem);
        groups[i] = (struct gs_group){problem->desc.transa,
                                      problem->desc.transb,
                                      shape.m,
                                      shape.n,
                                      shape.k,
                                      problem->a.ld,
                                      problem->b.ld,
                                      problem->c.ld,
                                      shape.batch,
                                      problem->modes.beta_is_zero};
    }
    gs_problem_set_shape(problem,
                         &(struct gs_group){.size = 1, .beta_is_zero = grouped.modes.beta_is_zero});
    problem->group_count = grouped.group_count;
    problem->groups = groups;
}

void gs_diagnose(struct gs_diagnosis *diagnosis)
{
    if (gs_is_kind(diagnosis, GS_KIND_HANDLE) || diagnosis->call.problem.modes.folded ||
        !gs_problem_is_understood(&diagnosis->call.problem))
        return;
    if (diagnosis->call.problem.group_count > 0)
        check_groups(diagnosis);
    else if (!gs_is(diagnosis, GS_TRAIT_GROUPED))
        check_plain_call(diagnosis);
}

bool gs_diagnosis_alters(const struct gs_diagnosis *diagnosis)
{
    for (int i = 0; i < diagnosis->count; i++)
        if (diagnosis->faults[i].effect == GS_ALTERS)
            return true;
    return false;
}
