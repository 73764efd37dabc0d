/* The part of the program that computes the result again on the host. */
#include <inttypes.h>

#include "analyzer/repro/parts.h"

static const char views[] =
    "/* Where op(X)'s values lie in a buffer: the first, and the steps to the next of each index. "
    "*/\n"
    "typedef struct {\n"
    "    buffer in;\n"
    "    long long first, row, column, batch%s;\n"
    "} view;\n\n"
    "static double value_at(buffer in, long long index)\n"
    "{\n"
    "    uint64_t raw = 0;\n"
    "    memcpy(&raw, in.host + index * in.bits / 8, 8);\n"
    "    raw = raw >> index * in.bits %% 8 << (64 - in.bits);\n"
    "    if (!in.fraction)\n"
    "        return (double)((int64_t)raw >> (64 - in.bits));\n"
    "    int width = in.bits - 1 - in.fraction, exponent = (int)(raw << 1 >> (64 - width));\n"
    "    double size = ldexp((double)(raw << (1 + width)), -64) + (exponent > 0);\n"
    "    return ldexp(raw >> 63 ? -size : size, (exponent ? exponent : 1) + 1 - (1 << (width - "
    "1)));\n"
    "}\n\n"
    "static %s at(view x, long long batch, long long i, long long j)\n"
    "{\n"
    "    long long index = x.first + batch * x.batch + i * x.row + j * x.column;\n";

static const char tiles[] =
    "    if (x.order) { /* tiled: `row` is 1 if transposed, and `column` is the ld */\n"
    "        long long r = x.row ? j : i, c = x.row ? i : j;\n"
    "        index = x.first + batch * x.batch + c / 32 * x.column;\n"
    "        if (x.order == CUBLASLT_ORDER_COL32)\n"
    "            index += 32 * r + c % 32;\n"
    "        else if (x.order == CUBLASLT_ORDER_COL4_4R2_8C)\n"
    "            index += r / 8 * 256 + r % 2 * 128 + c % 32 / 4 * 16 + r % 8 / 2 * 4 + c % 4;\n"
    "        else\n"
    "            index += r / 32 * 1024 + r % 8 / 2 * 256 + r % 32 / 8 * 64 + r % 2 * 32 + c % "
    "32;\n"
    "    }\n";

static const char loop_start[] =
    "/* Counts the wrong elements of D, among all or among some two thousand. */\n"
    "static int count_wrong(view a, view b, view c, view d, %slong long m, long long n,\n"
    "                       long long k, long long batch, %s alpha, %s beta)\n"
    "{\n"
    "    int wrong = 0;\n"
    "    for (long long e = 0; e < m * n * batch; e += 1 + rand() %% (1 + m * n * batch / 1024)) "
    "{\n"
    "        long long i = e %% m, j = e / m %% n, p = e / m / n;\n"
    "        %s right = 0, got = at(d, p, i, j);\n";

static const char loop_end[] = "        double allowed = %s;\n"
                               "        if (!(%s(got - right) <= allowed) && wrong++ == 0)\n"
                               "            printf(\"(%%lld, %%lld) of matrix %%lld is %%.17g, not "
                               "%%.17g\\n\", i, j, p, (double)got,\n"
                               "                   (double)right);\n"
                               "    }\n"
                               "    return wrong;\n"
                               "}\n\n";

bool gs_program_can_check(const struct gs_problem *problem)
{
    const struct gs_layout *layouts[] = {&problem->a, &problem->d};
    for (size_t i = 0; i < GS_COUNT(layouts); i++)
        if (gs_type_of(layouts[i]->type).format == GS_FORMAT_UNSIGNED ||
            !gs_type_bits(layouts[i]->type))
            return false;
    return gs_problem_runs_on_gpu(problem) && !problem->desc.d_out_scale_pointer &&
           problem->desc.fill_mode == GS_FILL_MODE_FULL;
}

static bool is_complex(const struct gs_problem *problem)
{
    return gs_type_of(problem->a.type).parts == 2 || gs_type_of(problem->d.type).parts == 2;
}

static bool has_tiles(const struct gs_problem *problem)
{
    return GS_MAX(GS_MAX(problem->a.order, problem->b.order), problem->d.order) > GS_ORDER_ROW;
}

static bool adds_bias(const struct gs_problem *problem)
{
    return (problem->desc.epilogue & GS_WITH_BIAS) && problem->desc.bias_pointer;
}

static void print_formula(const struct gs_problem *problem, FILE *out)
{
    int64_t epilogue = problem->desc.epilogue;
    struct gs_type type = gs_type_of(problem->d.type);
    if (gs_apis[problem->api].kind == GS_KIND_TRANSFORM)
        fputs("        right = alpha * at(a, p, i, j) + (beta != 0 ? beta * at(b, p, i, j) : 0);\n",
              out);
    else
        fputs("        for (long long l = 0; l < k; l++)\n            right += at(a, p, i, l) * "
              "at(b, p, l, j);\n"
              "        right = alpha * right + (beta != 0 ? beta * at(c, p, i, j) : 0);\n",
              out);
    if (is_complex(problem))
        return;
    if (adds_bias(problem))
        fputs("        right += at(bias, p, i, 0);\n", out);
    if (epilogue & GS_WITH_RELU)
        fputs("        right = fmax(right, 0);\n", out);
    if (epilogue & GS_WITH_GELU)
        fputs("        right *= 0.5 + 0.5 * tanh(0.7978845608028654 * (right + 0.044715 * "
              "pow(right, 3)));\n",
              out);
    if (epilogue & GS_WITH_DGELU)
        fputs("        right *= 0.5; /* GELU's slope at 0 */\n", out);
    double most = problem->d.type == GS_R_8I ? 127 : problem->d.type == GS_R_8F_E4M3 ? 448 : 57344;
    if (type.bits == 8)
        fprintf(out, "        right = fmin(fmax(right, %.0f), %.0f);\n",
                -most - !type.exponent_bits, most);
}

/* The sums are exact, so what is left is the rounding of the output and of any partial sums. */
static const char *allowance(struct gs_program *program)
{
    const struct gs_problem *problem = &program->call->problem;
    int fraction = gs_type_of(problem->d.type).fraction_bits;
    if (fraction == 0)
        return problem->desc.scale_type == GS_R_32I ? "0" : "0.5 + 1e-6 * fabs(right)";
    if (gs_is_narrow(problem->a.type) || (problem->desc.epilogue & (GS_WITH_GELU | GS_WITH_DGELU)))
        fraction = GS_MIN(fraction, 10);
    const char *size = is_complex(problem) ? "cabs" : "fabs";
    return gs_format(&program->pool, "0x1p-%d * (%s(right) + %s(alpha) * 4 * sqrt(k) + 4)",
                     fraction, size, size);
}

void gs_program_checker(struct gs_program *program)
{
    const struct gs_problem *problem = &program->call->problem;
    FILE *out = program->out;
    const char *number = is_complex(problem) ? "double complex" : "double";
    if (is_complex(problem))
        fputs("#include <complex.h>\n\n", out);
    fprintf(out, views,
            gs_format(&program->pool, "%s%s", is_complex(problem) ? ", imaginary, sign" : "",
                      has_tiles(problem) ? ", order" : ""),
            number);
    if (has_tiles(problem))
        fputs(tiles, out);
    fprintf(out, "    return value_at(x.in, index)%s;\n}\n\n",
            is_complex(problem) ? " + x.sign * I * value_at(x.in, index + x.imaginary)" : "");
    fprintf(out, loop_start, adds_bias(problem) ? "view bias, " : "", number, number, number);
    print_formula(problem, out);
    fprintf(out, loop_end, allowance(program), is_complex(problem) ? "cabs" : "fabs");
}

/* `skipped` matrices of a grouped call come before this problem's. */
static const char *view_of(struct gs_program *program, const struct gs_problem *problem,
                           enum gs_pointer pointer, const char *buffer, int64_t skipped)
{
    const struct gs_layout *layout = gs_layout_of(problem, pointer);
    int64_t operation = pointer == GS_POINTER_a   ? problem->desc.transa
                        : pointer == GS_POINTER_b ? problem->desc.transb
                                                  : GS_OP_N;
    struct gs_extent extent = gs_extent_of(program->call, pointer);
    struct gs_type type = gs_type_of(layout->type);
    if (extent.alignment == 0 || !type.bits)
        return "(view){0}";
    double per_byte = 8.0 / type.bits, width = layout->plane_offset ? 1 : type.parts,
           ld = (double)layout->ld;
    double batch = extent.matrices ? gs_program_slot(extent) * per_byte
                                   : (double)layout->strided_batch_offset * width;
    double first = extent.before * per_byte + (double)skipped * batch;
    bool along_ld = (layout->order == GS_ORDER_ROW) != (operation != GS_OP_N);
    double row = width * (along_ld ? ld : 1), column = width * (along_ld ? 1 : ld);
    /* A vector with a negative increment begins at its far end. */
    if (ld < 0 && gs_apis[problem->api].traits & GS_TRAIT_GEMV)
        first -= (double)(layout->rows - 1) * row;
    if (layout->order > GS_ORDER_ROW) {
        row = operation != GS_OP_N;
        column = ld;
    }
    const char *text = gs_format(&program->pool, "(view){%s, %.0f, %.0f, %.0f, %.0f", buffer, first,
                                 row, column, batch);
    if (is_complex(problem))
        text = gs_format(&program->pool, "%s, %.0f, %d", text,
                         layout->plane_offset ? (double)layout->plane_offset * per_byte
                                              : type.parts - 1,
                         type.parts == 1        ? 0
                         : operation == GS_OP_C ? -1
                                                : 1);
    return gs_format(&program->pool, "%s%s}", text,
                     layout->order > GS_ORDER_ROW
                         ? gs_format(&program->pool, ", %s", GS_NAME(ORDER, layout->order))
                         : "");
}

static const char *scalar_text(struct gs_program *program, enum gs_pointer scalar, int64_t group)
{
    double parts[2];
    gs_program_scalar(program->call, scalar, group, parts);
    const char *real = gs_program_real(program, parts[0]);
    return parts[1] != 0 && is_complex(&program->call->problem)
               ? gs_format(&program->pool, "%s + %s * I", real, gs_program_real(program, parts[1]))
               : real;
}

void gs_program_check(struct gs_program *program)
{
    const struct gs_problem *whole = &program->call->problem;
    bool in_place = whole->modes.in_place || gs_apis[whole->api].kind == GS_KIND_TRANSFORM;
    gs_statement(program, "\nbuffer result = d;\n    result.host = calloc(d.bytes + 16, 1);");
    gs_statement(program,
                 "CHECK(cudaMemcpy(result.host, d.device, d.bytes, cudaMemcpyDeviceToHost));");
    gs_statement(program, "int wrong = 0;");
    int64_t skipped = 0;
    for (int64_t group = 0; group < GS_MAX(whole->group_count, 1); group++) {
        struct gs_problem problem = whole->group_count ? gs_problem_group(whole, group) : *whole;
        struct gs_shape shape = gs_problem_shape(&problem);
        const char *bias = adds_bias(whole)
                               ? gs_format(&program->pool, "(view){bias, 0, 1, 0, %" PRId64 "}, ",
                                           whole->desc.bias_batch_stride)
                               : "";
        gs_statement(program,
                     "wrong += count_wrong(%s, %s, %s, %s, %s%" PRId64 ", %" PRId64 ", %" PRId64
                     ", %" PRId64 ", %s, %s);",
                     view_of(program, &problem, GS_POINTER_a, "a", skipped),
                     view_of(program, &problem, GS_POINTER_b, "b", skipped),
                     view_of(program, &problem, GS_POINTER_c, in_place ? "d" : "c", skipped),
                     view_of(program, &problem, GS_POINTER_d, "result", skipped), bias, shape.m,
                     shape.n, shape.k, shape.batch, scalar_text(program, GS_POINTER_alpha, group),
                     scalar_text(program, GS_POINTER_beta, group));
        skipped = (int64_t)((uint64_t)skipped + (uint64_t)shape.batch);
    }
    gs_statement(program, "printf(\"%%d checked elements of the output are wrong\\n\", wrong);");
    gs_statement(program, "return wrong > 0;");
}
