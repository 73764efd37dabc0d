#include "analyzer/refusals/faults.h"

#include "analyzer/cublas/edit_text.h"

static struct gs_fault *add(struct gs_diagnosis *diagnosis, struct gs_fault fault)
{
    struct gs_fault *added = &diagnosis->faults[diagnosis->count];
    *added = fault;
    /* The groups of one call often break a rule alike. */
    const struct gs_fault *first = diagnosis->faults;
    while (strcmp(first->cause, fault.cause) != 0)
        first++;
    diagnosis->count += first == added && diagnosis->count < GS_MAX_FAULTS;
    return added;
}

struct gs_fault *gs_fault(struct gs_diagnosis *diagnosis, const char *rule, enum gs_effect effect,
                          const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *cause = gs_vformat(diagnosis->pool, format, arguments), *fix = strchr(cause, '\n');
    va_end(arguments);
    *fix++ = '\0';
    return add(diagnosis, (struct gs_fault){rule, cause, fix, .effect = effect});
}

struct gs_fault *gs_mend(struct gs_diagnosis *diagnosis, const char *rule, struct gs_edit edit,
                         const char *cause, ...)
{
    va_list arguments;
    va_start(arguments, cause);
    struct gs_fault fault = {rule, gs_vformat(diagnosis->pool, cause, arguments),
                             .fix = gs_edit_text(diagnosis->pool, edit, &diagnosis->call)};
    va_end(arguments);
    gs_fix_add(&diagnosis->fix, &diagnosis->call, edit);
    return add(diagnosis, fault);
}

void gs_change_fields(struct gs_diagnosis *diagnosis, const struct gs_fields *fields,
                      const void *part, const void *values)
{
    for (size_t i = 0; i < fields->count; i++)
        GS_CHANGE_FIELD(diagnosis, (const int64_t *)part + i, ((const int64_t *)values)[i]);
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

bool gs_has_operand(const struct gs_diagnosis *diagnosis, int operand)
{
    if (operand == GS_D)
        return gs_is_matmul(diagnosis);
    return !gs_is(diagnosis, GS_TRAIT_LT) || gs_operand(diagnosis, operand)->type != GS_TYPE_UNSET;
}
