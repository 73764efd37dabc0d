#include "tests/verify/simulation.h"

#include <complex.h>
#include <stdlib.h>

#include "core/call/operands.h"
#include "tests/verify/rig.h"

static int part_of(int64_t type)
{
    return type == GS_C_64F    ? GS_R_64F
           : type == GS_C_32F  ? GS_R_32F
           : type == GS_C_16F  ? GS_R_16F
           : type == GS_C_16BF ? GS_R_16BF
           : type == GS_C_8I   ? GS_R_8I
                               : (int)type;
}

static double load(const void *base, int type, int64_t offset)
{
    struct gs_type it = gs_type_of(type);
    uint64_t raw = 0;
    memcpy(&raw, (const char *)base + offset * it.bits / 8, (size_t)(it.bits + 7) / 8);
    return gs_type_decode(it, raw >> offset * it.bits % 8);
}

static void store(const void *base, int type, int64_t offset, double value)
{
    int bits = gs_type_bits(type);
    unsigned char *byte = (unsigned char *)base + offset * bits / 8;
    uint64_t raw = rig_encode(type, value);
    if (bits == 4)
        raw = offset % 2 ? raw << 4 | (*byte & 15) : raw | (*byte & 0xF0);
    memcpy(byte, &raw, (size_t)(bits + 7) / 8);
}

static double rounded(int type, double value)
{
    return gs_type_decode(gs_type_of(type), rig_encode(type, value));
}

/* The matrix, and the offset of one part of an element of it. */
static int64_t locate(const struct gs_layout *layout, const void **base, int64_t batch, int64_t r,
                      int64_t c, int part)
{
    int64_t ld = layout->ld, panel = ld * (c / 32), lane = c % 32;
    int64_t offsets[] = {
        r + ld * c, c + ld * r + (ld < 0 ? (1 - layout->rows) * ld : 0), panel + 32 * r + lane,
        panel + 256 * (r / 8) + 128 * (r % 2) + 16 * (lane / 4) + 4 * (r % 8 / 2) + c % 4,
        panel + 1024 * (r / 32) + 256 * (r % 8 / 2) + 64 * (r % 32 / 8) + 32 * (r % 2) + lane};
    int64_t offset = offsets[layout->order] + batch * layout->strided_batch_offset;
    if (layout->batch_mode == GS_BATCH_MODE_POINTER_ARRAY)
        *base = ((const void *const *)*base)[batch];
    struct gs_type type = gs_type_of(layout->type);
    return layout->plane_offset ? offset + part * layout->plane_offset * 8 / type.bits
                                : offset * type.parts + part;
}

static double complex element(const struct gs_layout *layout, const void *base, int64_t operation,
                              int64_t batch, int64_t row, int64_t column)
{
    double parts[2] = {0, 0};
    for (int part = 0; part < gs_type_of(layout->type).parts; part++) {
        const void *matrix = base;
        int64_t offset = locate(layout, &matrix, batch, operation ? column : row,
                                operation ? row : column, part);
        parts[part] = load(matrix, part_of(layout->type), offset);
    }
    return __builtin_complex(parts[0], operation == GS_OP_C ? -parts[1] : parts[1]);
}

static int64_t scale_byte(int64_t outer, int64_t block, int64_t blocks)
{
    return 512 * (outer / 128 * ((blocks + 3) / 4) + block / 4) + 16 * (outer % 32) +
           4 * (outer % 128 / 32) + block % 4;
}

static double scale(const void *scales, int64_t mode, int64_t outer, int64_t outers, int64_t l,
                    int64_t k)
{
    const float *floats = scales;
    if (!scales)
        return 1;
    switch (mode) {
    case GS_SCALE_VEC16_UE4M3:
        return fabs(load(scales, GS_R_8F_E4M3, scale_byte(outer, l / 16, (k + 15) / 16)));
    case GS_SCALE_VEC32_UE8M0:
        return load(scales, GS_R_8F_UE8M0, scale_byte(outer, l / 32, (k + 31) / 32));
    case GS_SCALE_VEC128_32F:
        return floats[outer + outers * (l / 128)];
    case GS_SCALE_BLK128x128_32F:
        return floats[l / 128 + ((k + 127) / 128 + 3) / 4 * 4 * (outer / 128)];
    default:
        return floats[mode == GS_SCALE_OUTER_VEC_32F ? outer : 0];
    }
}

static double chop(double value, double quantum)
{
    return trunc(value / quantum) * quantum;
}

/* A tensor core lines up a step's products and the sum so far, and cuts them all to `bits`. */
static double tensor_step(double sum, const double *terms, int64_t count, int bits)
{
    double largest = fabs(sum);
    for (int64_t i = 0; i < count; i++)
        largest = fmax(largest, fabs(terms[i]));
    double quantum = largest > 0 && isfinite(largest) ? ldexp(1, ilogb(largest) - bits) : 1;
    sum = chop(sum, quantum);
    for (int64_t i = 0; i < count; i++)
        sum += chop(terms[i], quantum);
    return sum != 0 && isfinite(sum) ? (float)chop(sum, ldexp(1, ilogb(sum) - GS_MIN(bits, 23)))
                                     : sum;
}

static bool rounds_inputs(const struct gs_problem *problem)
{
    int64_t compute = problem->desc.compute_type;
    return part_of(problem->a.type) == GS_R_32F &&
           ((compute >= GS_COMPUTE_32F_FAST_16F && compute <= GS_COMPUTE_32F_FAST_TF32) ||
            problem->modes.math_mode == GS_TF32_TENSOR_OP_MATH);
}

static double round_input(const struct gs_problem *problem, double value)
{
    if (!rounds_inputs(problem) || value == 0 || !isfinite(value))
        return value;
    double quantum = ldexp(1, ilogb(value) - 10);
    return problem->desc.compute_type == GS_COMPUTE_32F_FAST_16F ? rounded(GS_R_16F, value)
           : problem->desc.compute_type == GS_COMPUTE_32F_FAST_16BF
               ? rounded(GS_R_16BF, value)
               : rint(value / quantum) * quantum;
}

static double accumulate(const struct gs_problem *problem, const double *terms, int64_t count)
{
    int64_t compute = problem->desc.compute_type;
    int type = part_of(problem->a.type);
    bool fp8 = type == GS_R_8F_E4M3 || type == GS_R_8F_E5M2;
    bool plain =
        type == GS_R_64F || type == GS_R_8I || (type == GS_R_32F && !rounds_inputs(problem));
    double sum = 0, moved = 0;
    for (int64_t l = 0, step = plain ? 1 : fp8 ? 32 : 16; l < count; l += step) {
        sum = plain ? sum + terms[l]
                    : tensor_step(sum, terms + l, GS_MIN(step, count - l), fp8 ? 13 : 25);
        if (compute == GS_COMPUTE_16F)
            sum = rounded(GS_R_16F, sum);
        else if (compute != GS_COMPUTE_64F && compute != GS_COMPUTE_32I)
            sum = (float)sum;
        if (fp8 && !problem->desc.fast_accum && (l + step) % 128 == 0)
            moved = (float)(moved + sum), sum = 0;
    }
    return moved + sum;
}

/* Tiles of k go to the splits in turn, as to a kernel's lanes or warps, which then add up. */
static double dealt_sum(const struct gs_call *call, const double *terms, int64_t count)
{
    int64_t tile = call->variant.algo.custom_option, lanes = call->variant.algo.splitk_num;
    double *own = calloc((size_t)count + 1, sizeof *own), sum = 0;
    for (int64_t lane = 0; lane < lanes; lane++) {
        int64_t taken = 0;
        for (int64_t first = lane * tile; first < count; first += lanes * tile)
            for (int64_t l = first; l < GS_MIN(first + tile, count); l++)
                own[taken++] = terms[l];
        sum += accumulate(&call->problem, own, taken);
    }
    free(own);
    return sum;
}

static double split_sum(const struct gs_call *call, const double *terms, int64_t count)
{
    const struct gs_algo *algo = &call->variant.algo;
    if (algo->custom_option > 0)
        return dealt_sum(call, terms, count);
    int64_t each = (count + algo->splitk_num - 1) / algo->splitk_num;
    bool narrow =
        algo->reduction_scheme & (GS_REDUCTION_SCHEME_INPLACE | GS_REDUCTION_SCHEME_OUTPUT_TYPE);
    int type = part_of(call->problem.d.type);
    double sum = 0;
    for (int64_t l = 0; l < count; l += each) {
        double part = accumulate(&call->problem, terms + l, GS_MIN(each, count - l));
        sum += narrow ? rounded(type, part) : part;
        if (algo->reduction_scheme & GS_REDUCTION_SCHEME_INPLACE)
            sum = rounded(type, sum);
    }
    return sum;
}

static double complex scalar(const struct gs_call *call, bool is_beta, int64_t row)
{
    int64_t mode = call->problem.desc.pointer_mode, type = call->problem.desc.scale_type;
    if (is_beta && mode == GS_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO)
        return 0;
    bool vector =
        is_beta ? mode == GS_POINTER_MODE_DEVICE_VECTOR : mode >= GS_POINTER_MODE_DEVICE_VECTOR;
    return element(&(struct gs_layout){.type = type},
                   is_beta ? call->pointers.beta : call->pointers.alpha, 0, 0, vector ? row : 0, 0);
}

struct work {
    const struct gs_call *call;
    struct gs_shape shape;
    int64_t batch;
    double complex *a, *b, *d; /* op(A) by rows, op(B) and D by columns */
    double *terms;
};

static void read_operands(const struct work *work)
{
    const struct gs_problem *problem = &work->call->problem;
    const struct gs_desc *desc = &problem->desc;
    const struct gs_pointers *to = &work->call->pointers;
    int64_t m = work->shape.m, n = work->shape.n, k = work->shape.k;
    for (int64_t i = 0; i < (m + n) * k; i++) {
        int64_t line = i / k, l = i % k;
        double complex value =
            line < m ? element(&problem->a, to->a, desc->transa, work->batch, line, l)
                     : element(&problem->b, to->b, desc->transb, work->batch, l, line - m);
        /* Scales that do not change along k come after the sum. */
        int64_t mode = line < m ? desc->a_scale_mode : desc->b_scale_mode;
        double own = mode == GS_SCALE_SCALAR_32F || mode == GS_SCALE_OUTER_VEC_32F ? 1
                     : line < m ? scale(to->a_scale, mode, line, m, l, k)
                                : scale(to->b_scale, mode, line - m, n, l, k);
        work->a[i] = __builtin_complex(own * round_input(problem, creal(value)),
                                       round_input(problem, cimag(value)));
    }
}

static double complex product(const struct work *work, int64_t i, int64_t j)
{
    const struct gs_call *call = work->call;
    const struct gs_desc *desc = &call->problem.desc;
    if (gs_apis[call->problem.api].kind == GS_KIND_TRANSFORM)
        return element(&call->problem.a, call->pointers.a, desc->transa, work->batch, i, j);
    int64_t k = work->shape.k, parts = gs_type_of(call->problem.a.type).parts;
    double sums[2] = {0, 0};
    for (int part = 0; part < parts; part++) {
        for (int64_t l = 0; l < k; l++) {
            double complex a = work->a[i * k + l], b = work->b[j * k + l];
            work->terms[l * parts] = creal(a) * (part ? cimag(b) : creal(b));
            if (parts == 2)
                work->terms[2 * l + 1] = cimag(a) * (part ? creal(b) : -cimag(b));
        }
        sums[part] = split_sum(call, work->terms, k * parts);
    }
    if (desc->a_scale_mode == GS_SCALE_SCALAR_32F || desc->a_scale_mode == GS_SCALE_OUTER_VEC_32F)
        sums[0] *= scale(call->pointers.a_scale, desc->a_scale_mode, i, 0, 0, 0) *
                   scale(call->pointers.b_scale, desc->b_scale_mode, j, 0, 0, 0);
    return __builtin_complex(sums[0], sums[1]);
}

static double gelu(double x)
{
    return x / 2 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
}

static double finish(const struct work *work, int64_t i, int64_t j, double x)
{
    const struct gs_problem *problem = &work->call->problem;
    const struct gs_desc *desc = &problem->desc;
    const void *aux = work->call->pointers.epilogue_aux;
    int64_t epilogue = desc->epilogue;
    int64_t place = work->batch * desc->epilogue_aux_batch_stride + j * desc->epilogue_aux_ld + i;
    if (epilogue & GS_EPILOGUE_BIAS)
        x += load(work->call->pointers.bias, (int)gs_bias_type(problem),
                  work->batch * desc->bias_batch_stride + i);
    if (epilogue == GS_EPILOGUE_DRELU || epilogue == GS_EPILOGUE_DRELU_BGRAD)
        return ((const uint8_t *)aux)[place / 8] >> place % 8 & 1 ? x : 0;
    if (epilogue == GS_EPILOGUE_DGELU || epilogue == GS_EPILOGUE_DGELU_BGRAD) {
        double forward = load(aux, (int)problem->d.type, place);
        return x * (gelu(forward + 1e-5) - gelu(forward - 1e-5)) / 2e-5;
    }
    if (aux && (epilogue & GS_EPILOGUE_RELU)) {
        uint8_t *byte = (uint8_t *)aux + place / 8;
        *byte = (uint8_t)((*byte & ~(1 << place % 8)) | (x > 0) << place % 8);
    } else if (aux) {
        store(aux, (int)problem->d.type, place, x);
    }
    return epilogue & GS_EPILOGUE_RELU ? fmax(x, 0) : epilogue & GS_EPILOGUE_GELU ? gelu(x) : x;
}

static void write_gradient(const struct work *work)
{
    const struct gs_problem *problem = &work->call->problem;
    int64_t epilogue = problem->desc.epilogue, m = work->shape.m, k = work->shape.k;
    bool of_d = epilogue == GS_EPILOGUE_DRELU_BGRAD || epilogue == GS_EPILOGUE_DGELU_BGRAD;
    const double complex *lines = epilogue == GS_EPILOGUE_BGRADB ? work->b : work->a;
    if (!of_d && epilogue < GS_EPILOGUE_BGRADA)
        return;
    for (int64_t i = 0; i < (epilogue == GS_EPILOGUE_BGRADB ? work->shape.n : m); i++) {
        double sum = 0;
        for (int64_t l = 0; l < (of_d ? work->shape.n : k); l++)
            sum += creal(of_d ? work->d[l * m + i] : lines[i * k + l]);
        store(work->call->pointers.bias, (int)gs_bias_type(problem),
              work->batch * problem->desc.bias_batch_stride + i, sum);
    }
}

/* Stores and returns the scale of the block of D that an element lies in. */
static double scale_block(const struct work *work, int64_t i, int64_t j, double gain)
{
    const struct gs_call *call = work->call;
    bool powers = call->problem.desc.d_out_scale_mode == GS_SCALE_VEC32_UE8M0;
    int64_t length = powers ? 32 : 16, m = work->shape.m;
    double largest = 0, top = rounded((int)call->problem.d.type, 1e9);
    for (int64_t r = i / length * length; r < GS_MIN(i / length * length + length, m); r++)
        largest = fmax(largest, fabs(gain * creal(work->d[j * m + r])));
    int64_t byte = scale_byte(j, i / length, (m + length - 1) / length);
    ((uint8_t *)call->pointers.d_out_scale)[byte] =
        (uint8_t)(powers ? (uint64_t)fmin(fmax(ceil(log2(largest / top)) + 127, 0), 254)
                         : rig_encode(GS_R_8F_E4M3, largest / top));
    return scale(call->pointers.d_out_scale, call->problem.desc.d_out_scale_mode, j, 0, i, m);
}

static void multiply(const struct work *work, float *amax)
{
    const struct gs_call *call = work->call;
    const struct gs_problem *problem = &call->problem;
    const struct gs_pointers *to = &call->pointers;
    bool transform = gs_apis[problem->api].kind == GS_KIND_TRANSFORM;
    bool reads = problem->desc.pointer_mode > GS_POINTER_MODE_DEVICE || scalar(call, false, 0) != 0;
    int64_t m = work->shape.m, n = work->shape.n;
    if (reads)
        read_operands(work);
    for (int64_t e = 0; e < m * n; e++) {
        int64_t i = e % m, j = e / m;
        double complex alpha = scalar(call, false, i), beta = scalar(call, true, i), x = 0;
        if (reads)
            x = gs_type_of(problem->d.type).parts == 2 ? alpha * product(work, i, j)
                                                       : creal(alpha) * creal(product(work, i, j));
        if (beta != 0)
            x += beta * (transform
                             ? element(&problem->b, to->b, problem->desc.transb, work->batch, i, j)
                             : element(&problem->c, to->c, 0, work->batch, i, j));
        work->d[e] = __builtin_complex(finish(work, i, j, creal(x)), cimag(x));
        *amax = fmaxf(*amax, (float)fabs(creal(work->d[e])));
    }
    write_gradient(work);
    for (int64_t e = 0; e < m * n; e++) {
        double gain = scale(to->d_scale, 0, 0, 0, 0, 0);
        double block = to->d_out_scale ? scale_block(work, e % m, e / m, gain) : 1;
        for (int part = 0; part < gs_type_of(problem->d.type).parts; part++) {
            const void *base = to->d;
            int64_t offset = locate(&problem->d, &base, work->batch, e % m, e / m, part);
            store(base, part_of(problem->d.type), offset,
                  block ? gain / block * (part ? cimag(work->d[e]) : creal(work->d[e])) : 0);
        }
    }
}

static void simulate_plain(const struct gs_call *call, int64_t first_batch)
{
    struct work work = {call, .shape = gs_problem_shape(&call->problem)};
    int64_t m = work.shape.m, n = work.shape.n, k = work.shape.k;
    work.a = calloc((size_t)((m + n + 1) * k + m * n + 1), sizeof *work.a);
    work.b = work.a + m * k, work.d = work.b + n * k, work.terms = (double *)(work.d + m * n);
    float amax = 0;
    for (work.batch = first_batch; work.batch < first_batch + work.shape.batch; work.batch++)
        multiply(&work, &amax);
    if (call->pointers.amax_d)
        *(float *)call->pointers.amax_d = amax;
    free(work.a);
}

void simulate(const struct gs_call *call)
{
    if (call->problem.group_count == 0)
        simulate_plain(call, 0);
    for (int64_t i = 0, batch = 0; i < call->problem.group_count;
         batch += call->problem.groups[i++].size) {
        struct gs_call group = *call;
        int64_t offset = i * gs_type_bits(call->problem.desc.scale_type) / 8;
        group.problem = gs_problem_group(&call->problem, i);
        group.pointers.alpha = (const char *)call->pointers.alpha + offset;
        group.pointers.beta = (const char *)call->pointers.beta + offset;
        simulate_plain(&group, batch);
    }
}
