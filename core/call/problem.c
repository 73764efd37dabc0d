#include "core/call/problem.h"

#include <stdio.h>
#include <xxhash.h>

#define SECTION(whole, member, fields)                                 \
    {                                                                  \
#member, offsetof(struct whole, member), &gs_##fields##_fields \
    }

const struct gs_section gs_problem_sections[] = {
    SECTION(gs_problem, desc, desc),
    SECTION(gs_problem, a, layout),
    SECTION(gs_problem, b, layout),
    SECTION(gs_problem, c, layout),
    SECTION(gs_problem, d, layout),
    SECTION(gs_problem, modes, mode),
    SECTION(gs_problem, emulation, emulation),
};

const struct gs_section gs_variant_sections[] = {
    SECTION(gs_variant, alignment, alignment),
    SECTION(gs_variant, preference, preference),
    SECTION(gs_variant, algo, algo),
};

const struct gs_call gs_default_call = {
    .variant.workspace_bytes = -1,
    .variant.preference = GS_DEFAULTS(GS_PREFERENCE_FIELDS),
    .variant.algo = GS_DEFAULTS(GS_ALGO_FIELDS),
    .problem.desc = GS_DEFAULTS(GS_DESC_FIELDS),
    .problem.a = GS_DEFAULTS(GS_LAYOUT_FIELDS),
    .problem.b = GS_DEFAULTS(GS_LAYOUT_FIELDS),
    .problem.c = GS_DEFAULTS(GS_LAYOUT_FIELDS),
    .problem.d = GS_DEFAULTS(GS_LAYOUT_FIELDS),
    .problem.modes = GS_DEFAULTS(GS_MODE_FIELDS),
    .problem.emulation = GS_DEFAULTS(GS_EMULATION_FIELDS),
};

struct gs_shape gs_problem_shape(const struct gs_problem *problem)
{
    if (problem->group_count > 0) {
        const struct gs_group *first = problem->groups;
        uint64_t matrices = 0;
        for (int64_t i = 0; i < problem->group_count; i++)
            matrices += (uint64_t)problem->groups[i].size;
        return (struct gs_shape){first->m, first->n, first->k, (int64_t)matrices};
    }
    int64_t k = problem->desc.transa == GS_OP_N ? problem->a.cols : problem->a.rows;
    return (struct gs_shape){problem->d.rows, problem->d.cols,
                             gs_apis[problem->api].kind == GS_KIND_TRANSFORM ? 0 : k,
                             problem->d.batch_count};
}

static void lay_out(struct gs_layout *layout, int64_t operation, int64_t rows, int64_t cols,
                    int64_t ld, int64_t batch)
{
    layout->rows = operation == GS_OP_N ? rows : cols;
    layout->cols = operation == GS_OP_N ? cols : rows;
    layout->ld = ld;
    layout->batch_count = batch;
}

void gs_problem_set_shape(struct gs_problem *problem, const struct gs_group *group)
{
    problem->desc.transa = group->transa;
    problem->desc.transb = group->transb;
    problem->modes.beta_is_zero = group->beta_is_zero;
    lay_out(&problem->a, group->transa, group->m, group->k, group->lda, group->size);
    lay_out(&problem->b, group->transb, group->k, group->n, group->ldb, group->size);
    lay_out(&problem->c, GS_OP_N, group->m, group->n, group->ldc, group->size);
    problem->d = problem->c;
}

struct gs_problem gs_problem_group(const struct gs_problem *problem, int64_t index)
{
    struct gs_problem plain = *problem;
    plain.group_count = 0;
    plain.groups = NULL;
    gs_problem_set_shape(&plain, &problem->groups[index]);
    return plain;
}

static double flops_of_shape(const struct gs_problem *problem)
{
    struct gs_shape shape = gs_problem_shape(problem);
    double each = gs_type_of(problem->a.type).parts == 2 ? 8 : 2;
    return each * (double)shape.m * (double)shape.n * (double)shape.k * (double)shape.batch;
}

double gs_problem_sum(const struct gs_problem *problem,
                      double (*of_shape)(const struct gs_problem *))
{
    double sum = problem->group_count > 0 ? 0 : of_shape(problem);
    for (int64_t i = 0; i < problem->group_count; i++) {
        struct gs_problem group = gs_problem_group(problem, i);
        sum += of_shape(&group);
    }
    return sum;
}

double gs_problem_flops(const struct gs_problem *problem)
{
    return gs_problem_sum(problem, flops_of_shape);
}

bool gs_problem_has_sizes(const struct gs_problem *problem)
{
    return !problem->modes.folded && problem->d.batch_mode != GS_BATCH_MODE_GROUPED;
}

bool gs_problem_is_understood(const struct gs_problem *problem)
{
    const struct gs_desc *desc = &problem->desc;
    const struct gs_layout *layouts[] = {&problem->a, &problem->b, &problem->c, &problem->d};
    const int64_t scale_modes[] = {desc->a_scale_mode,     desc->b_scale_mode,
                                   desc->c_scale_mode,     desc->d_scale_mode,
                                   desc->d_out_scale_mode, desc->epilogue_aux_scale_mode};
    for (size_t i = 0; i < GS_COUNT(layouts); i++)
        if (layouts[i]->unknown_attributes ||
            (uint64_t)layouts[i]->batch_mode > GS_BATCH_MODE_POINTER_ARRAY)
            return false;
    for (size_t i = 0; i < GS_COUNT(scale_modes); i++)
        if ((uint64_t)scale_modes[i] > GS_SCALE_BLK128x128_32F)
            return false;
    return !desc->unknown_attributes && !desc->alpha_batch_stride && !desc->beta_batch_stride;
}

bool gs_problem_equal(const struct gs_problem *left, const struct gs_problem *right)
{
    return memcmp(left, right, offsetof(struct gs_problem, groups)) == 0 &&
           (left->group_count == 0 ||
            memcmp(left->groups, right->groups, (size_t)left->group_count * sizeof *left->groups) ==
                0);
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

/* A sum over the values that differ from their defaults, so that a release can add or reorder
   fields and keep every id. */
static uint64_t hash_fields(const struct gs_fields *fields, const int64_t *values, uint64_t seed)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < fields->count; i++)
        if (values[i] != fields->field[i].fallback)
            sum += XXH3_64bits_withSeed(&values[i], sizeof values[i],
                                        hash_text(fields->field[i].name, seed));
    return sum;
}

uint64_t gs_problem_hash(const struct gs_problem *problem)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < GS_PROBLEM_SECTIONS; i++) {
        const struct gs_section *section = &gs_problem_sections[i];
        sum += hash_fields(section->fields, gs_section_values(section, problem),
                           hash_text(section->name, 0));
    }
    for (int64_t i = 0; i < problem->group_count; i++)
        sum += hash_fields(&gs_group_fields, (const int64_t *)&problem->groups[i],
                           hash_text("groups", (uint64_t)i));
    return hash_text(gs_apis[problem->api].name, sum);
}

void gs_problem_id(const struct gs_problem *problem, char id[GS_ID_SIZE])
{
    snprintf(id, GS_ID_SIZE, "%08x", (unsigned)(gs_problem_hash(problem) >> 32));
}

void gs_scalar_decode(const struct gs_scalar *scalar, int64_t type, double parts[2])
{
    struct gs_type info = gs_type_of(type);
    size_t size = ((size_t)info.bits + 7) / 8;
    uint64_t raw[2] = {0, 0};
    for (int part = 0; part < info.parts; part++)
        memcpy(&raw[part], scalar->bytes + (size_t)part * size, size);
    parts[0] = gs_type_decode(info, raw[0]);
    parts[1] = info.parts == 2 ? gs_type_decode(info, raw[1]) : 0;
}
