/* The program's scalars and buffers. */
#include <inttypes.h>
#include <stdlib.h>

#include "analyzer/repro/parts.h"

/* What the trace could not read is 1. */
void gs_program_scalar(const struct gs_call *call, enum gs_pointer scalar, int64_t group,
                       double parts[2])
{
    const struct gs_problem *problem = &call->problem;
    const struct gs_scalar *value = scalar == GS_POINTER_alpha ? &call->alpha : &call->beta;
    parts[0] = 1;
    parts[1] = 0;
    if (scalar == GS_POINTER_beta && problem->group_count > 0)
        parts[0] = !problem->groups[group].beta_is_zero;
    else if (value->known && gs_type_bits(problem->desc.scale_type))
        gs_scalar_decode(value, problem->desc.scale_type, parts);
}

/* An array, with the real and the imaginary part of each group's value. C has no half, so narrow
   floating types are written as their bits. */
static void print_scalar(struct gs_program *program, enum gs_pointer scalar)
{
    const struct gs_problem *problem = &program->call->problem;
    int64_t type = gs_type_bits(problem->desc.scale_type) ? problem->desc.scale_type : GS_R_32F;
    struct gs_type info = gs_type_of(type);
    bool as_bits = info.exponent_bits > 0 && info.bits < 32;
    char *values = NULL;
    size_t size;
    FILE *list = gs_allocated(open_memstream(&values, &size));
    double parts[2];
    int part_count = info.parts == 2 ? 2 : 1;
    for (int64_t group = 0; group < GS_MAX(problem->group_count, 1); group++) {
        gs_program_scalar(program->call, scalar, group, parts);
        for (int part = 0; part < part_count; part++) {
            struct gs_scalar encoded = gs_scalar_of(type, parts[part], 0);
            fputs(group || part ? ", " : "", list);
            if (as_bits)
                fprintf(list, "0x%x /* %s */",
                        encoded.bytes[0] | (info.bits > 8 ? encoded.bytes[1] << 8 : 0),
                        gs_program_real(program, parts[part]));
            else
                fputs(gs_program_real(program, parts[part]), list);
        }
    }
    fclose(list);
    const char *c_type =
        as_bits || !info.exponent_bits
            ? gs_format(&program->pool, "%sint%d_t", info.format == GS_FORMAT_SIGNED ? "" : "u",
                        GS_MAX(info.bits, 8))
        : info.bits == 32 ? "float"
                          : "double";
    gs_statement(program, "const %s %s[] = {%s};", c_type, gs_pointer_names[scalar], values);
    free(values);
}

const char *gs_program_pointer(struct gs_program *program, enum gs_pointer pointer)
{
    const struct gs_call *call = program->call;
    pointer = pointer == GS_C && gs_c_is_d(&call->problem) ? GS_POINTER_d : pointer;
    struct gs_extent extent = gs_extent_of(call, pointer);
    const char *name = gs_pointer_names[pointer];
    bool scalar = pointer == GS_POINTER_alpha || pointer == GS_POINTER_beta;
    if (scalar && !gs_scalar_on_device(&call->problem, pointer)) {
        bool known = (pointer == GS_POINTER_alpha ? call->alpha : call->beta).known ||
                     call->problem.group_count > 0;
        const char *cast = gs_type_of(extent.type).parts == 2 ? "(const void *)" : "";
        return known ? gs_format(&program->pool, "%s%s", cast, name) : "NULL";
    }
    if (extent.alignment == 0)
        return "NULL";
    if (pointer == GS_POINTER_workspace)
        return extent.alignment < GS_MAX_ALIGNMENT
                   ? gs_format(&program->pool, "(char *)workspace + %" PRId64, extent.alignment)
                   : name;
    if (extent.matrices)
        return gs_format(&program->pool, "pointers_into(%s, %" PRId64 ")", name, extent.matrices);
    if (extent.before > 0)
        return gs_format(&program->pool, "(void *)((char *)%s.device + %.0f)", name, extent.before);
    return gs_format(&program->pool, "%s%s.device", name, scalar ? "s" : "");
}

/* Scales are 1, ReLU masks let everything through, and GELU's inputs are 0. */
static const char *constant_of(const struct gs_problem *problem, enum gs_pointer pointer,
                               struct gs_extent *extent)
{
    if (pointer == GS_POINTER_alpha || pointer == GS_POINTER_beta)
        return gs_pointer_names[pointer];
    if (pointer <= GS_POINTER_d || pointer == GS_POINTER_bias)
        return "NULL";
    if (pointer == GS_POINTER_epilogue_aux || !gs_type_of(extent->type).exponent_bits) {
        extent->type = GS_R_8U;
        return pointer == GS_POINTER_epilogue_aux && (problem->desc.epilogue & GS_WITH_DRELU)
                   ? "&(uint8_t){0xff}"
                   : "&(uint8_t){0}";
    }
    return extent->type == GS_R_32F       ? "&(float){1}"
           : extent->type == GS_R_8F_E4M3 ? "&(uint8_t){0x38}"
                                          : "&(uint8_t){127}";
}

double gs_program_slot(struct gs_extent extent)
{
    return GS_MAX_ALIGNMENT * ceil(extent.bytes / GS_MAX_ALIGNMENT);
}

static void print_buffer(struct gs_program *program, enum gs_pointer pointer)
{
    struct gs_extent extent = gs_extent_of(program->call, pointer);
    if (extent.alignment == 0 || (pointer == GS_C && gs_c_is_d(&program->call->problem)))
        return;
    if (pointer == GS_POINTER_workspace) {
        gs_statement(program, "void *workspace;\n    CHECK(cudaMalloc(&workspace, %.0f));",
                     extent.bytes + (double)(extent.alignment % GS_MAX_ALIGNMENT));
        return;
    }
    const char *constant = constant_of(&program->call->problem, pointer, &extent);
    bool scalar = pointer == GS_POINTER_alpha || pointer == GS_POINTER_beta;
    struct gs_type type = gs_type_of(extent.type);
    int bits = scalar ? gs_type_bits(extent.type) : type.bits;
    if (bits != 4 && (bits == 0 || bits % 8))
        bits = 8;
    double bytes = extent.matrices ? gs_program_slot(extent) * (double)extent.matrices
                                   : extent.before + extent.bytes;
    gs_statement(program, "buffer %s%s = make(%.0f, %d, %d, %" PRId64 ", %s); /* %s */",
                 gs_pointer_names[pointer], scalar ? "s" : "", fmin(bytes, 0x1p62), bits,
                 strcmp(constant, "NULL") == 0 ? type.fraction_bits : 0,
                 extent.matrices ? 0 : extent.alignment % GS_MAX_ALIGNMENT, constant,
                 GS_NAME(TYPE, extent.type));
}

void gs_program_operands(struct gs_program *program)
{
    const struct gs_problem *problem = &program->call->problem;
    if (gs_problem_runs_on_gpu(problem) &&
        gs_apis[problem->api].signature != GS_SIGNATURE_uint8_gemm) {
        print_scalar(program, GS_POINTER_alpha);
        print_scalar(program, GS_POINTER_beta);
    }
    for (enum gs_pointer pointer = 0; pointer < GS_POINTER_COUNT; pointer++)
        print_buffer(program, pointer);
}
