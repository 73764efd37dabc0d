#include "analyzer/repro/program.h"

#include "analyzer/repro/parts.h"
#include "core/call/label.h"

static const char check_macro[] = "#define CHECK(call) check_status((int)(call), #call)\n"
                                  "static void check_status(int status, const char *call)\n"
                                  "{\n"
                                  "    if (status != 0) {\n"
                                  "        printf(\"status %d from %s\\n\", status, call);\n"
                                  "        exit(1);\n"
                                  "    }\n"
                                  "}\n\n";

static const char buffers[] =
    "typedef struct {\n"
    "    size_t bytes;\n"
    "    int bits, fraction; /* of one real value; an integer has no fraction */\n"
    "    unsigned char *host;\n"
    "    void *device;\n"
    "} buffer;\n\n"
    "/* `offset` bytes past an aligned address. Without `constant`, the values are 1, 2, -1 and "
    "-2\n"
    "   or small integers, so that sums are exact in any order. */\n"
    "static buffer make(size_t bytes, int bits, int fraction, size_t offset, const void "
    "*constant)\n"
    "{\n"
    "    buffer made = {bytes, bits, fraction, calloc(bytes + 16, 1), NULL};\n"
    "    for (size_t i = 0; i < bytes * 8 / bits; i++) {\n"
    "        uint64_t raw = %s;\n"
    "        if (fraction)\n"
    "            raw = (uint64_t)(rand() %% 2) << (bits - 1) |\n"
    "                  ((1ULL << (bits - fraction - 2)) - rand() %% 2) << fraction;\n"
    "        if (bits == 4)\n"
    "            made.host[i / 2] |= raw << i %% 2 * 4;\n"
    "        else\n"
    "            memcpy(made.host + i * bits / 8, constant ? constant : &raw, bits / 8);\n"
    "    }\n"
    "    CHECK(cudaMalloc(&made.device, offset + bytes));\n"
    "    made.device = (char *)made.device + offset;\n"
    "    CHECK(cudaMemcpy(made.device, made.host, bytes, cudaMemcpyHostToDevice));\n"
    "    return made;\n"
    "}\n\n";

static const char pointer_arrays[] =
    "/* A device array of pointers to the `count` equal parts of a buffer. */\n"
    "static void *pointers_into(buffer whole, size_t count)\n"
    "{\n"
    "    char **parts = calloc(count, sizeof *parts);\n"
    "    for (size_t i = 0; i < count; i++)\n"
    "        parts[i] = (char *)whole.device + whole.bytes / count * i;\n"
    "    void *array;\n"
    "    CHECK(cudaMalloc(&array, count * sizeof *parts));\n"
    "    CHECK(cudaMemcpy(array, parts, count * sizeof *parts, cudaMemcpyHostToDevice));\n"
    "    free(parts);\n"
    "    return array;\n"
    "}\n\n";

static void print_head(struct gs_program *program, struct gs_platform platform, int64_t status)
{
    const struct gs_problem *problem = &program->call->problem;
    const struct gs_api *api = &gs_apis[problem->api];
    struct gs_label label;
    char id[GS_ID_SIZE];
    gs_problem_label(problem, &label);
    gs_problem_id(problem, id);
    char capability[16] = "unknown";
    if (platform.compute_capability)
        snprintf(capability, sizeof capability, "%.1f", platform.compute_capability / 10.0);
    fprintf(program->out,
            "/*\n * %s\n * Problem %s, recorded with cuBLAS %s on compute capability %s.\n * "
            "There it %s%s.\n *\n"
            " *     nvcc repro.c -lcublas -lcublasLt -lm -o repro && ./repro\n */\n",
            label.whole, id, platform.version ? gs_version_text(platform.version).text : "unknown",
            capability, status == GS_STATUS_NO_ALGORITHM ? "found no algorithm" : "returned ",
            status == GS_STATUS_NO_ALGORITHM ? "" : gs_value_name(GS_SET_STATUS, status).text);
    const char *header = api->traits & GS_TRAIT_LT                ? "cublasLt"
                         : api->traits & GS_TRAIT_LEGACY          ? "cublas"
                         : api->signature == GS_SIGNATURE_xt_gemm ? "cublasXt"
                                                                  : "cublas_v2";
    fprintf(program->out,
            "#include <%s.h>\n#include <cuda_runtime.h>\n#include <math.h>\n#include "
            "<stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n\n%s",
            header, check_macro);
}

void gs_program_print(FILE *out, const struct gs_call *call, struct gs_platform platform,
                      int64_t status)
{
    struct gs_program program = {.out = out, .call = call};
    const struct gs_problem *problem = &call->problem;
    bool has_buffers = false, has_arrays = false, checks = gs_program_can_check(problem);
    for (enum gs_pointer pointer = 0; pointer < GS_POINTER_COUNT; pointer++) {
        struct gs_extent extent = gs_extent_of(call, pointer);
        has_buffers |= extent.alignment > 0;
        has_arrays |= extent.alignment > 0 && extent.matrices > 0;
        checks &= extent.alignment > 0 || (pointer != GS_POINTER_a && pointer != GS_POINTER_d);
    }
    print_head(&program, platform, status);
    gs_program_prototype(&program);
    /* Large values take the sums of a long k past what a float holds. */
    if (has_buffers)
        fprintf(out, buffers, problem->d.type == GS_R_32I ? "rand() % 127" : "rand() % 3 - 1");
    if (has_arrays)
        fputs(pointer_arrays, out);
    if (checks)
        gs_program_checker(&program);

    fputs("int main(void)\n{\n", out);
    gs_program_operands(&program);
    if (gs_apis[problem->api].traits & GS_TRAIT_LT)
        gs_program_lt(&program);
    else
        gs_program_classic(&program);
    if (gs_problem_runs_on_gpu(problem))
        gs_statement(&program, "CHECK(cudaDeviceSynchronize());");
    if (checks)
        gs_program_check(&program);
    else
        gs_statement(&program, "puts(\"the call succeeded%s\");\n    return 0;",
                     gs_problem_runs_on_gpu(problem) ? "; its result is not checked" : "");
    fputs("}\n", out);
    gs_pool_clear(&program.pool);
}
