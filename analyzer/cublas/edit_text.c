#include "analyzer/cublas/edit_text.h"

#include <ctype.h>
#include <inttypes.h>

#include "analyzer/util/text.h"

const char *gs_attribute_name(struct gs_pool *pool, const char *descriptor, const char *field)
{
    char *name = gs_format(pool, "CUBLASLT_%s_%s", descriptor, field);
    for (char *letter = name; *letter; letter++)
        *letter = (char)toupper(*letter);
    return name;
}

static const char *field_text(struct gs_pool *pool, struct gs_edit edit, const struct gs_call *call)
{
    const int64_t *changed = (const int64_t *)((const char *)call + edit.target);
    size_t index = (size_t)(changed - (const int64_t *)&call->problem.desc);
    if (changed == &call->problem.desc.compute_type)
        return gs_format(pool, "Use the compute type %s.", GS_NAME(COMPUTE, edit.value));
    if (changed == &call->problem.modes.math_mode)
        return gs_format(pool, "Set the math mode to %s.", GS_NAME(MATH_MODE, edit.value));
    if (changed == &call->problem.modes.gemm_algo)
        return gs_format(pool, "Pass %s.", GS_NAME(GEMM_ALGO, edit.value));
    if (index >= gs_desc_fields.count)
        return "";
    const struct gs_field *field = &gs_desc_fields.field[index];
    return gs_format(pool, edit.value == GS_TYPE_UNSET ? "Leave %s unset.%.0s" : "Set %s to %s.",
                     gs_attribute_name(pool, "MATMUL_DESC", field->name),
                     gs_value_name(field->set, edit.value).text);
}

const char *gs_edit_text(struct gs_pool *pool, struct gs_edit edit, const struct gs_call *call)
{
    const struct gs_problem *problem = &call->problem;
    int target = edit.target;
    switch (edit.kind) {
    case GS_EDIT_FIELD:
        return field_text(pool, edit, call);
    case GS_EDIT_SIZE:
        return gs_format(pool, "Pad %c from %" PRId64 " to %" PRId64 "%s.", "mnk"[target],
                         gs_size_of(problem, target), edit.value,
                         target == GS_SIZE_K ? " with zeros" : "");
    case GS_EDIT_LD:
        return gs_format(pool, "Pad ld%c from %" PRId64 " to %" PRId64 ".", 'a' + target,
                         gs_layout_of(problem, target)->ld, edit.value);
    case GS_EDIT_STRIDE:
        return gs_format(pool, "Pad %c's batch stride to %" PRId64 ".", 'A' + target, edit.value);
    case GS_EDIT_ORDER:
        return gs_format(pool, "Store %c in %s.", 'A' + target, GS_NAME(ORDER, edit.value));
    case GS_EDIT_TRANSPOSE:
        return gs_format(
            pool, "Store %c the other way round, and pass CUBLAS_OP_%c for it.", 'A' + target,
            (target == GS_A ? problem->desc.transa : problem->desc.transb) == GS_OP_N ? 'T' : 'N');
    case GS_EDIT_ALIGNMENT:
        if (!gs_alignment_at(call, target) && edit.value == GS_MAX_ALIGNMENT)
            return gs_format(pool, "Set %s_POINTER.",
                             gs_attribute_name(pool, "MATMUL_DESC", gs_pointer_names[target]));
        return gs_format(pool, "Align the %s pointer to %" PRId64 " bytes.",
                         gs_pointer_names[target], edit.value);
    default:
        return "";
    }
}
