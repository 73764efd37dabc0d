/* What in a call sets off each defect of defect_table.c, which alone includes this. */
#ifndef GS_ANALYZER_CUBLAS_DEFECT_TRIGGERS_H
#define GS_ANALYZER_CUBLAS_DEFECT_TRIGGERS_H

#include "analyzer/cublas/defects.h"
#include "core/call/operands.h"

/* Declares a trigger, whose body sees the problem as `p`, its shape as `s`, and `algo`. */
#define TRIGGER(name, fit)                                \
    static enum gs_fit name(const struct gs_call *call)   \
    {                                                     \
        const struct gs_problem *p = &call->problem;      \
        const struct gs_algo *algo = &call->variant.algo; \
        struct gs_shape s = gs_problem_shape(p);          \
        (void)algo, (void)s;                              \
        return fit;                                       \
    }                                                     \
    _Static_assert(true, "takes the semicolon")
#define WHEN(condition) ((condition) ? GS_FIT_YES : GS_FIT_NO)
#define PERHAPS(condition) ((condition) ? GS_FIT_MAYBE : GS_FIT_NO)
/* A call that names no algorithm may have got that one. */
#define WITH_66(condition)                                       \
    (!(condition) || gs_type_bits(p->a.type) > 16 ? GS_FIT_NO    \
     : algo->id < 0                               ? GS_FIT_MAYBE \
                                                  : WHEN(algo->id == 66))

static bool is_thin(struct gs_shape s)
{
    return s.m == 1 || s.n == 1;
}

static bool goes(const struct gs_problem *p, int64_t from, int64_t to)
{
    return p->a.type == from && p->d.type == to && gs_apis[p->api].kind != GS_KIND_TRANSFORM;
}

static bool is_fp8(const struct gs_problem *p)
{
    return gs_has_own_d(p) && gs_is_narrow(p->a.type) && gs_type_bits(p->a.type) == 8;
}

static double widest_span(const struct gs_problem *p)
{
    return fmax(fmax(gs_matrix_span(&p->a), gs_matrix_span(&p->b)), gs_matrix_span(&p->d));
}

static bool is_long_line(const struct gs_layout *layout)
{
    return (double)layout->ld * gs_type_bits(layout->type) / 8 > INT32_MAX;
}

/* A stage holds 128 bytes along k. */
static bool loses_remainder(const struct gs_problem *p, int64_t k, int64_t splits)
{
    int64_t stage = 1024 / GS_MAX(gs_type_bits(p->a.type), 4);
    return splits > 1 && k > splits && k % splits != 0 && k / splits % GS_MAX(stage, 1) == 0;
}

static bool may_lose_remainder(const struct gs_problem *p, int64_t k, const struct gs_algo *algo)
{
    for (int splits = 2; algo->id < 0 && splits <= 256; splits++)
        if (loses_remainder(p, k, splits))
            return true;
    return loses_remainder(p, k, algo->splitk_num);
}

TRIGGER(tiled_padding,
        WHEN(gs_has_own_d(p) && p->c.order == GS_ORDER_COL32 && p->c.ld != gs_least_ld(&p->c)));
TRIGGER(wide_bias, WHEN((p->desc.epilogue & GS_WITH_BIAS) && s.n > 262137));
TRIGGER(odd_stride,
        WHEN(s.batch > 1 && gs_type_bits(p->a.type) == 16 &&
             (p->a.strided_batch_offset | p->b.strided_batch_offset | p->d.strided_batch_offset) %
                 8));
TRIGGER(long_gemv, WHEN((gs_apis[p->api].traits & GS_TRAIT_GEMV) && GS_MAX(s.m, s.k) >= 1000000));
TRIGGER(huge_output_ld, WHEN(p->d.ld > INT32_MAX &&
                             (p->desc.epilogue != GS_EPILOGUE_DEFAULT || algo->splitk_num > 1)));
TRIGGER(large_transform,
        WHEN(gs_apis[p->api].kind == GS_KIND_TRANSFORM && GS_MAX(s.m, s.n) > 65535));
TRIGGER(huge_summed_input,
        WHEN((p->desc.epilogue & GS_WITH_INPUT_SUMS) &&
             gs_matrix_span(p->desc.epilogue == GS_EPILOGUE_BGRADA ? &p->a : &p->b) > 0x1p31));
TRIGGER(split_sums, !(p->desc.epilogue & GS_WITH_INPUT_SUMS) ? GS_FIT_NO
                    : algo->id < 0                           ? GS_FIT_MAYBE
                                   : WHEN(algo->reduction_scheme != GS_REDUCTION_SCHEME_NONE));
TRIGGER(thin_relu_bias, WHEN(is_thin(s) && p->desc.epilogue == GS_EPILOGUE_RELU_BIAS));
TRIGGER(thin_bias, WHEN(is_thin(s) && p->desc.epilogue == GS_EPILOGUE_BIAS));
TRIGGER(strided_bias, WHEN(s.batch > 1 && p->desc.bias_batch_stride &&
                           (p->desc.epilogue == GS_EPILOGUE_RELU_BIAS ||
                            p->desc.epilogue == GS_EPILOGUE_GELU_BIAS)));
TRIGGER(fp8_gelu_in_place, WHEN(is_fp8(p) && !gs_is_narrow(p->d.type) && p->modes.in_place &&
                                !p->modes.beta_is_zero && (p->desc.epilogue & GS_WITH_GELU)));
TRIGGER(one_term_sums, WHEN(s.k == 1 && (p->desc.epilogue & GS_WITH_INPUT_SUMS)));
/* Seen with k of 558 and 2,048; with 64 the heuristics choose another kernel. */
TRIGGER(one_row_sums, WHEN(p->desc.epilogue == GS_EPILOGUE_BGRADB && p->b.type == GS_R_16F &&
                           s.m == 1 && s.n > 1 && s.k > 64));
TRIGGER(zero_alpha, PERHAPS(!gs_has_own_d(p) && p->desc.pointer_mode == GS_POINTER_MODE_DEVICE));
TRIGGER(one_term_bgrad, WHEN(s.k == 1 && (p->desc.epilogue & GS_WITH_BGRAD)));
TRIGGER(one_term_gradient, WHEN(s.k == 1 && (p->desc.epilogue & (GS_WITH_DRELU | GS_WITH_DGELU)) &&
                                call->variant.workspace_bytes <= 0));
TRIGGER(stray_amax, WHEN(p->desc.amax_d_pointer && !gs_is_narrow(p->d.type)));
TRIGGER(float_scalars, WHEN(gs_has_own_d(p) && p->desc.compute_type == GS_COMPUTE_16F &&
                            p->desc.scale_type != GS_R_16F));
TRIGGER(stray_output_scale, WHEN(p->desc.d_scale_pointer && !gs_is_narrow(p->d.type)));
TRIGGER(batch_out_of_place,
        WHEN(gs_has_own_d(p) && s.batch > 1 && !p->modes.beta_is_zero && !p->modes.in_place));
TRIGGER(batched_bias, WHEN(s.batch > 1 && p->desc.epilogue == GS_EPILOGUE_BIAS));
TRIGGER(mixed_fp8_rows, WHEN(is_fp8(p) && p->a.type != p->b.type && p->d.order == GS_ORDER_ROW));
TRIGGER(int8_output, WHEN(gs_has_own_d(p) && goes(p, GS_R_8I, GS_R_8I)));
TRIGGER(empty_sum, WHEN(s.k == 0 && gs_apis[p->api].kind == GS_KIND_PRODUCT));
TRIGGER(split_int8_output, !goes(p, GS_R_8I, GS_R_8I) ? GS_FIT_NO
                           : algo->id < 0             ? GS_FIT_MAYBE
                                                      : WHEN(algo->splitk_num > 1));
TRIGGER(fp8_bias_type, WHEN(is_fp8(p) && (p->desc.epilogue & GS_WITH_BIAS) &&
                            gs_type_bits(gs_bias_type(p)) != 16));
TRIGGER(row_order_sums,
        WHEN((p->desc.epilogue & GS_WITH_INPUT_SUMS) && p->d.order == GS_ORDER_ROW));
TRIGGER(thin_and_huge, WHEN(gs_has_own_d(p) && is_thin(s) && widest_span(p) > 0x1p31));
TRIGGER(int32_through_float, !goes(p, GS_R_8I, GS_R_32I) || s.k <= 1024
                                 ? GS_FIT_NO
                                 : WHEN(p->desc.transa != GS_OP_N && p->desc.transb == GS_OP_N));
TRIGGER(odd_int8_ld,
        WHEN(gs_has_own_d(p) && goes(p, GS_R_8I, GS_R_32I) && (p->a.ld | p->b.ld | p->d.ld) % 4));
TRIGGER(plain_int8,
        WHEN(gs_has_own_d(p) && goes(p, GS_R_8I, GS_R_32I) && p->d.order <= GS_ORDER_ROW));
TRIGGER(large_int8,
        WHEN(gs_has_own_d(p) && goes(p, GS_R_8I, GS_R_32I) && (s.n > 65536 || s.batch > 1)));
TRIGGER(unaligned_scale,
        WHEN(is_fp8(p) && !p->desc.a_scale_mode &&
             (call->variant.alignment.a_scale | call->variant.alignment.b_scale) % 16));
TRIGGER(few_mantissa_bits, WHEN(p->emulation.fixedpoint_max_mantissa_bit_count > 0 &&
                                p->emulation.fixedpoint_max_mantissa_bit_count <= 7));
TRIGGER(concurrent_66, PERHAPS(WITH_66(true)));
TRIGGER(long_lines, WITH_66(is_long_line(&p->a) || is_long_line(&p->b) || is_long_line(&p->d)));
TRIGGER(zero_c_scale,
        PERHAPS(WITH_66(is_fp8(p) && !p->modes.beta_is_zero && p->desc.c_scale_pointer)));
TRIGGER(broadcast_c, WHEN(gs_has_own_d(p) && p->c.ld == 0 && p->c.type != GS_TYPE_UNSET &&
                          !p->modes.beta_is_zero));
TRIGGER(fp4_odd_rows, WHEN(p->a.type == GS_R_4F_E2M1 && s.m % 64));
TRIGGER(huge_emulated_complex,
        WHEN(p->a.type == GS_C_64F && p->desc.compute_type == GS_COMPUTE_64F_EMULATED_FIXEDPOINT &&
             (double)s.m * (2 * (double)s.n + 1) > UINT32_MAX));
TRIGGER(fp4_output_scale, WITH_66(goes(p, GS_R_4F_E2M1, GS_R_4F_E2M1) && p->desc.d_scale_pointer));
TRIGGER(shared_input, WHEN(s.batch > 1 && !p->a.batch_mode &&
                           ((!p->a.strided_batch_offset && gs_matrix_span(&p->a) < 1e5) ||
                            (!p->b.strided_batch_offset && gs_matrix_span(&p->b) < 1e5))));
TRIGGER(late_scalars, PERHAPS(p->desc.pointer_mode == GS_POINTER_MODE_DEVICE));
TRIGGER(thin, WHEN(is_thin(s) && gs_apis[p->api].kind != GS_KIND_TRANSFORM));
TRIGGER(long_transposed_gemv, WHEN(is_thin(s) && p->desc.transa != GS_OP_N &&
                                   GS_MAX(s.m, s.n) > 3145680 && !p->modes.beta_is_zero));
TRIGGER(int8_epilogue, WHEN(goes(p, GS_R_8I, GS_R_32I) && p->desc.epilogue != GS_EPILOGUE_DEFAULT));
TRIGGER(fp4_768_stages, PERHAPS(WITH_66(p->a.type == GS_R_4F_E2M1)));
TRIGGER(fp4_bias_to_fp4,
        WHEN(goes(p, GS_R_4F_E2M1, GS_R_4F_E2M1) && p->desc.epilogue == GS_EPILOGUE_BIAS));
TRIGGER(far_gemv_output, WHEN((gs_apis[p->api].traits & GS_TRAIT_GEMV) &&
                              p->desc.transa != GS_OP_N && gs_matrix_span(&p->d) > INT32_MAX));
TRIGGER(split_remainder, WITH_66(may_lose_remainder(p, s.k, algo)));
TRIGGER(fp4_bias_to_half,
        WHEN(goes(p, GS_R_4F_E2M1, GS_R_16F) && p->desc.epilogue == GS_EPILOGUE_BIAS));

#endif
