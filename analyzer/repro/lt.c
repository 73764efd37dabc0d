/* A cuBLASLt call and its descriptors, printed from the tables of core/cublas/fields.h. */
#include <inttypes.h>

#include "analyzer/cublas/edit_text.h"
#include "analyzer/repro/parts.h"

/* A kind of descriptor: its functions' stem, its attributes' prefix, and the first attribute that
   is no argument of the function that makes it. */
struct kind {
    const char *stem, *prefix;
    const struct gs_fields *fields;
    int first;
};

static const char *value_text(struct gs_program *program, const struct gs_field *field,
                              int64_t value)
{
    struct gs_pool *pool = &program->pool;
    if (field->set == GS_SET_FLOAT)
        return gs_format(
            pool, "&(float){%s}",
            gs_program_real(program, gs_type_decode(gs_type_of(GS_R_32F), (uint64_t)value)));
    if (field->set != GS_SET_POINTER)
        return gs_format(pool, "&(int%d_t){%s}", 8 * field->size,
                         gs_value_name(field->set, value).text);
    for (enum gs_pointer pointer = GS_POINTER_bias; pointer < GS_POINTER_COUNT; pointer++)
        if (strcmp(field->name, gs_format(pool, "%s_pointer", gs_pointer_names[pointer])) == 0)
            return gs_format(pool, "&(void *){%s}", gs_program_pointer(program, pointer));
    return strcmp(field->name, "emulation_descriptor") == 0 ? "&emulation" : "&bit_count";
}

static void print_attributes(struct gs_program *program, struct kind kind, const char *object,
                             const void *values)
{
    for (size_t i = 0; i < kind.fields->count; i++) {
        const struct gs_field *field = &kind.fields->field[i];
        int64_t value = ((const int64_t *)values)[i];
        if (value != field->fallback && field->attribute == GS_NO_ATTRIBUTE)
            gs_statement(
                program,
                "/* The program also set attributes of %s that gemmscope does not know. */",
                object);
        /* Layouts are made with their type, sizes and ld. */
        bool given =
            field->attribute < kind.first ||
            (kind.fields == &gs_layout_fields && field->attribute >= 2 && field->attribute <= 4);
        if (given || value == field->fallback)
            continue;
        const char *name = gs_attribute_name(&program->pool, kind.prefix, field->name);
        gs_statement(program, "CHECK(cublasLt%sSetAttribute(%s, %s, %s, %d));", kind.stem, object,
                     name, value_text(program, field, value), field->size);
    }
}

static void print_layout(struct gs_program *program, char letter, const struct gs_layout *layout)
{
    const char *name = gs_format(&program->pool, "%c_layout", letter);
    gs_statement(program, "cublasLtMatrixLayout_t %s = NULL;", name);
    if (layout->type == GS_TYPE_UNSET)
        return;
    gs_statement(program,
                 "CHECK(cublasLtMatrixLayoutCreate(&%s, %s, %" PRId64 ", %" PRId64 ", %" PRId64
                 "));",
                 name, GS_NAME(TYPE, layout->type), layout->rows, layout->cols, layout->ld);
    print_attributes(program, (struct kind){"MatrixLayout", "MATRIX_LAYOUT", &gs_layout_fields, 1},
                     name, layout);
}

static void print_transform(struct gs_program *program)
{
    const struct gs_desc *desc = &program->call->problem.desc;
#define FROM_DESC(name, ...) desc->name,
    const int64_t values[] = {GS_TRANSFORM_FIELDS(FROM_DESC)};
    gs_statement(program, "cublasLtMatrixTransformDesc_t desc;");
    gs_statement(program, "CHECK(cublasLtMatrixTransformDescCreate(&desc, %s));",
                 GS_NAME(TYPE, desc->scale_type));
    print_attributes(
        program,
        (struct kind){"MatrixTransformDesc", "MATRIX_TRANSFORM_DESC", &gs_transform_fields, 1},
        "desc", values);
#define AT(name) gs_program_pointer(program, GS_POINTER_##name)
    gs_statement(program, "%s", "");
    gs_statement(program,
                 "int status = cublasLtMatrixTransform(handle, desc, %s, %s, a_layout, %s, %s, "
                 "b_layout, %s, c_layout, NULL);",
                 AT(alpha), AT(a), AT(beta), AT(b), AT(d));
}

static void print_desc(struct gs_program *program)
{
    const struct gs_problem *problem = &program->call->problem;
    if (problem->desc.emulation_descriptor) {
        if (problem->emulation.fixedpoint_mantissa_bit_count_pointer)
            gs_statement(program,
                         "void *bit_count;\n    CHECK(cudaMalloc(&bit_count, sizeof(int)));");
        gs_statement(program, "cublasLtEmulationDesc_t emulation;");
        gs_statement(program, "CHECK(cublasLtEmulationDescCreate(&emulation));");
        print_attributes(program,
                         (struct kind){"EmulationDesc", "EMULATION_DESC", &gs_emulation_fields, 0},
                         "emulation", &problem->emulation);
    }
    gs_statement(program, "cublasLtMatmulDesc_t desc;");
    gs_statement(program, "CHECK(cublasLtMatmulDescCreate(&desc, %s, %s));",
                 GS_NAME(COMPUTE, problem->desc.compute_type),
                 GS_NAME(TYPE, problem->desc.scale_type));
    print_attributes(program, (struct kind){"MatmulDesc", "MATMUL_DESC", &gs_desc_fields, 2},
                     "desc", &problem->desc);
}

static void print_query(struct gs_program *program)
{
    gs_statement(program, "cublasLtMatmulPreference_t preference;");
    gs_statement(program, "CHECK(cublasLtMatmulPreferenceCreate(&preference));");
    print_attributes(program,
                     (struct kind){"MatmulPreference", "MATMUL_PREF", &gs_preference_fields, 0},
                     "preference", &program->call->variant.preference);
    gs_statement(program, "\ncublasLtMatmulHeuristicResult_t answer;\n    int answers = 0;");
    const struct gs_api *api = &gs_apis[program->call->problem.api];
    gs_statement(program,
                 "int status = %s(handle, desc, a_layout, "
                 "b_layout, c_layout, d_layout, preference, 1, &answer, &answers%s);",
                 api->name, api->signature == GS_SIGNATURE_lt_stream_heuristic ? ", NULL" : "");
}

static void print_matmul(struct gs_program *program)
{
    const struct gs_problem *problem = &program->call->problem;
    const struct gs_variant *variant = &program->call->variant;
    if (variant->algo.id >= 0) {
        gs_statement(program, "cublasLtMatmulAlgo_t algo;");
        gs_statement(
            program,
            "CHECK(cublasLtMatmulAlgoInit(handle, %s, %s, %s, %s, %s, %s, %" PRId64 ", &algo));",
            GS_NAME(COMPUTE, problem->desc.compute_type), GS_NAME(TYPE, problem->desc.scale_type),
            GS_NAME(TYPE, problem->a.type), GS_NAME(TYPE, problem->b.type),
            GS_NAME(TYPE, problem->c.type), GS_NAME(TYPE, problem->d.type), variant->algo.id);
        print_attributes(program,
                         (struct kind){"MatmulAlgoConfig", "ALGO_CONFIG", &gs_algo_fields, 1},
                         "&algo", &variant->algo);
    }
    gs_statement(program, "%s", "");
    gs_statement(program,
                 "int status = cublasLtMatmul(handle, desc, %s, %s, a_layout, %s, b_layout, %s, "
                 "%s, c_layout, %s, d_layout, %s, %s, %" PRId64 ", NULL);",
                 AT(alpha), AT(a), AT(b), AT(beta),
                 problem->modes.in_place && problem->d.batch_mode ? "out" : AT(c),
                 problem->modes.in_place && problem->d.batch_mode ? "out" : AT(d),
                 variant->algo.id >= 0 ? "&algo" : "NULL", AT(workspace),
                 GS_MAX(variant->workspace_bytes, 0));
}

void gs_program_lt(struct gs_program *program)
{
    const struct gs_problem *problem = &program->call->problem;
    const struct gs_api *api = &gs_apis[problem->api];
    if (problem->modes.in_place && problem->d.batch_mode)
        gs_statement(program, "void *out = %s;", AT(d));
    gs_statement(program, "cublasLtHandle_t handle = NULL;\n    CHECK(cublasLtCreate(&handle));");
    if (api->kind == GS_KIND_HANDLE)
        return;
    if (!gs_problem_is_understood(problem))
        gs_statement(
            program,
            "/* gemmscope has no rules for a setting of this call: check its operands. */");
    print_layout(program, 'a', &problem->a);
    print_layout(program, 'b', &problem->b);
    print_layout(program, 'c', &problem->c);
    if (api->kind == GS_KIND_TRANSFORM) {
        print_transform(program);
    } else {
        print_layout(program, 'd', &problem->d);
        print_desc(program);
        (api->kind == GS_KIND_QUERY ? print_query : print_matmul)(program);
    }
    gs_statement(program, "check_status(status, \"%s\");", api->name);
    if (api->kind == GS_KIND_QUERY)
        gs_statement(program, "CHECK(answers == 0);");
}
