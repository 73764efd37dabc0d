/* A classic call, printed from the lists of core/cublas/signatures.h. */
#include <inttypes.h>
#include <stdlib.h>

#include "analyzer/repro/parts.h"
#include "verify/cuda/invoke.h"

struct parameter {
    const char *type, *name;
    size_t offset, size;
};

#define PARAMETER(type, name)                                      \
    {                                                              \
#type, #name, offsetof(struct gs_classic_arguments, name), \
            sizeof(((struct gs_classic_arguments *)0)->name)       \
    }
#define LIST(signature, ...) \
    [GS_SIGNATURE_##signature] = (const struct parameter[]){__VA_ARGS__, {0}},
#define SIZED(signature) LIST(signature, GS_ARGUMENTS_##signature(PARAMETER, size))
#define LEGACY(letter)                                                      \
    LIST(legacy_gemm_##letter, GS_ARGUMENTS_legacy_gemm(PARAMETER, letter)) \
    LIST(legacy_gemv_##letter, GS_ARGUMENTS_legacy_gemv(PARAMETER, letter))

static const struct parameter *const parameters[] = {GS_SIZED_SIGNATURES(SIZED) SIZED(
    xt_gemm) SIZED(uint8_gemm) LEGACY(S) LEGACY(D) LEGACY(C) LEGACY(Z)};

static const char *integer_type(const struct gs_api *api)
{
    return api->integer_bits == 64 ? "int64_t" : "int";
}

void gs_program_prototype(struct gs_program *program)
{
    const struct gs_api *api = &gs_apis[program->call->problem.api];
    if (api->input_type != GS_R_16F && api->input_type != GS_R_16BF)
        return;
    const char *types = "";
    for (const struct parameter *one = parameters[api->signature]; one->name; one++)
        types = gs_format(&program->pool, "%s%s%s", types, *types ? ", " : "",
                          strcmp(one->type, "size") == 0 ? integer_type(api) : one->type);
    fputs("/* The header declares this only for C++. */\n", program->out);
    gs_put_wrapped(program->out, 0, 4, gs_format(&program->pool, "int %s(%s);", api->name, types));
    fputc('\n', program->out);
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static enum gs_set set_of(const char *name)
{
    return starts_with(name, "trans")     ? GS_SET_OPERATION
           : starts_with(name, "type_")   ? GS_SET_TYPE
           : starts_with(name, "compute") ? GS_SET_COMPUTE
           : starts_with(name, "algo")    ? GS_SET_GEMM_ALGO
                                          : GS_SET_NUMBER;
}

/* Declares the array of one member of every group. */
static void print_group_array(struct gs_program *program, const char *name)
{
    const struct gs_problem *problem = &program->call->problem;
    size_t field = 0, length = strlen(name) - strlen("_array");
    while (strlen(gs_group_fields.field[field].name) != length ||
           strncmp(gs_group_fields.field[field].name, name, length) != 0)
        field++;
    char *values = NULL;
    size_t size;
    FILE *list = gs_allocated(open_memstream(&values, &size));
    for (int64_t i = 0; i < problem->group_count; i++)
        fprintf(list, "%s%s", i ? ", " : "",
                gs_value_name(set_of(name), ((const int64_t *)&problem->groups[i])[field]).text);
    fclose(list);
    gs_statement(program, "const %s %s[] = {%s};",
                 set_of(name) == GS_SET_NUMBER ? integer_type(&gs_apis[problem->api])
                                               : "cublasOperation_t",
                 name, size ? values : "0");
    free(values);
}

static const char *argument_text(struct gs_program *program, const struct parameter *parameter,
                                 const struct gs_classic_arguments *arguments)
{
    const char *name = parameter->name, *bytes = (const char *)arguments + parameter->offset;
    if (strstr(name, "_array"))
        print_group_array(program, name);
    if (strstr(name, "_array") || strcmp(name, "handle") == 0)
        return name;
    int pointer = gs_name_index(name, gs_pointer_names, GS_POINTER_COUNT, -1);
    if (pointer >= 0)
        return gs_program_pointer(program, pointer);
    if (starts_with(parameter->type, "gs_scalar_")) {
        const char *scalar = *name == 'a' ? "alpha" : "beta", *letter = strchr(name, '_') + 1;
        if (*letter == 'S' || *letter == 'D')
            return gs_format(&program->pool, "%s[0]", scalar);
        return gs_format(&program->pool, "make_cu%sComplex(%s[0], %s[1])",
                         *letter == 'Z' ? "Double" : "", scalar, scalar);
    }
    int64_t value =
        gs_field_load(&(struct gs_field){.size = (int)parameter->size, .is_signed = true}, bytes);
    if (parameter->size == 1)
        return gs_format(&program->pool, value >= 'A' && value <= 'Z' ? "'%c'" : "%d", (int)value);
    if (set_of(name) == GS_SET_COMPUTE && gs_type_label(value))
        return gs_format(&program->pool, "(cublasComputeType_t)%s",
                         gs_value_name(GS_SET_TYPE, value).text);
    return gs_format(&program->pool, "%s", gs_value_name(set_of(name), value).text);
}

static void print_setting(struct gs_program *program, const char *function, int64_t value,
                          int64_t fallback)
{
    static const struct {
        const char *function, *when_one;
    } switches[] = {{"SetPointerMode_v2", "CUBLAS_POINTER_MODE_DEVICE"},
                    {"SetAtomicsMode", "CUBLAS_ATOMICS_ALLOWED"}};
    const char *text = gs_format(&program->pool, "%" PRId64, value);
    for (size_t i = 0; i < GS_COUNT(switches); i++)
        if (value == 1 && strcmp(switches[i].function, function) == 0)
            text = switches[i].when_one;
    if (value != fallback)
        gs_statement(program, "CHECK(cublas%s(handle, %s));", function, text);
}

static void print_handle(struct gs_program *program)
{
    const struct gs_problem *problem = &program->call->problem;
    const struct gs_api *api = &gs_apis[problem->api];
    if (api->traits & GS_TRAIT_LEGACY) {
        gs_statement(program, "CHECK(cublasInit());");
        return;
    }
    if (api->signature == GS_SIGNATURE_xt_gemm) {
        gs_statement(program,
                     "cublasXtHandle_t handle = NULL;\n    CHECK(cublasXtCreate(&handle));");
        gs_statement(program, "CHECK(cublasXtDeviceSelect(handle, 1, (int[]){0}));");
        return;
    }
    gs_statement(program, "cublasHandle_t handle = NULL;\n    CHECK(cublasCreate(&handle));");
    if (program->call->variant.workspace_bytes >= 0)
        gs_statement(program, "CHECK(cublasSetWorkspace(handle, %s, %" PRId64 "));",
                     gs_program_pointer(program, GS_POINTER_workspace),
                     program->call->variant.workspace_bytes);
    if (problem->modes.math_mode || problem->modes.disallow_reduced_precision_reduction)
        gs_statement(program, "CHECK(cublasSetMathMode(handle, %s%s));",
                     gs_value_name(GS_SET_MATH_MODE, problem->modes.math_mode).text,
                     problem->modes.disallow_reduced_precision_reduction
                         ? " | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION"
                         : "");
#define SETTING(function, member) \
    print_setting(program, #function, problem->member, gs_default_call.problem.member);
    GS_INVOKE_SETTINGS(SETTING)
    if (problem->emulation.fixedpoint_mantissa_bit_count_pointer) {
        gs_statement(program, "void *bit_count;\n    CHECK(cudaMalloc(&bit_count, sizeof(int)));");
        gs_statement(
            program,
            "CHECK(cublasSetFixedPointEmulationMantissaBitCountPointer(handle, bit_count));");
    }
}

void gs_program_classic(struct gs_program *program)
{
    const struct gs_api *api = &gs_apis[program->call->problem.api];
    print_handle(program);
    if (api->kind == GS_KIND_HANDLE)
        return;
    struct gs_classic_arguments arguments = gs_classic_arguments(program->call);
    const char *list = "";
    for (const struct parameter *one = parameters[api->signature]; one->name; one++)
        list = gs_format(&program->pool, "%s%s%s", list, *list ? ", " : "",
                         argument_text(program, one, &arguments));
    gs_statement(program, "%s", "");
    if (api->traits & GS_TRAIT_LEGACY)
        gs_statement(program, "%s(%s);", api->name, list);
    else
        gs_statement(program, "int status = %s(%s);", api->name, list);
    gs_statement(program, "check_status(%s, \"%s\");",
                 api->traits & GS_TRAIT_LEGACY ? "cublasGetError()" : "status", api->name);
}
