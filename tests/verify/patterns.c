#include "tests/verify/patterns.h"

#include <inttypes.h>
#include <stdlib.h>

#include "tests/verify/rig.h"

static int64_t below(uint64_t *state, int64_t count)
{
    return (int64_t)(rig_random(state) % (uint64_t)count);
}

struct pattern pattern_choose(uint64_t *state)
{
    struct pattern it = {.seed = rig_random(state)};
    /* Whatever one operand does shows best against another that does nothing. */
    it.shape = below(state, 3) ? (enum pattern_shape)below(state, PATTERN_SHAPE_COUNT) : 0;
    it.period = below(state, 4) ? 4 << below(state, 9) : 3 + below(state, 200);
    it.shift = below(state, 3) ? 0 : 1 + below(state, 8);
    it.distinct = below(state, 3) ? 0 : 1 + below(state, 4);
    it.bits = below(state, 3) ? 0 : (int[]){3, 8, 11, 24}[below(state, 4)];
    it.scaled = below(state, 2);
    it.jitter = below(state, 3) ? 0 : ldexp(1, -3 - (int)below(state, 16));
    if (below(state, 4) == 0) {
        double huge = ldexp(1, 3 + (int)below(state, below(state, 2) ? 13 : 30));
        int64_t where = below(state, 4);
        it.first = where == 0 ? 0 : huge, it.last = where < 2 ? -huge : 0;
        it.wobble = it.seed % 4 ? 0 : 0.3;
    }
    return it;
}

void pattern_print(FILE *out, const struct pattern *it)
{
#define NAME(name) #name,
    static const char *const names[] = {PATTERN_SHAPES(NAME)};
    fprintf(out,
            "    %s, period %" PRId64 " shift %" PRId64 " distinct %" PRId64
            " bits %d scaled %d jitter %g first %g last %g wobble %g\n",
            names[it->shape], it->period, it->shift, it->distinct, it->bits, it->scaled, it->jitter,
            it->first, it->last, it->wobble);
}

static double uniform(uint64_t seed, int64_t line, int64_t term)
{
    uint64_t state = seed + ((uint64_t)line << 32) + (uint64_t)term;
    return (double)(rig_random(&state) >> 11) * 0x1p-53;
}

static double shape_at(const struct pattern *it, int64_t line, int64_t l, int64_t k)
{
    int64_t period = GS_MAX(it->period, 1);
    double phase = (double)(l % period) / (double)period;
    double random = uniform(it->seed, it->shift ? 0 : line, l);
    switch (it->shape) {
    case PATTERN_constant:
        return 1;
    case PATTERN_pulses:
        return phase < 0.75 ? 0.1 : -0.3;
    case PATTERN_square:
        return phase < 0.5 ? 0.7 : -0.7;
    case PATTERN_alternating:
        return l % 2 ? -0.9 : 0.9 + 1 / (double)period;
    case PATTERN_sine:
        return sin(2 * M_PI * phase);
    case PATTERN_fourier:
        return cos(2 * M_PI * (double)(line * l % k) / (double)k);
    case PATTERN_hadamard:
        return __builtin_parityll((uint64_t)(line & l)) ? -1 : 1;
    case PATTERN_ramp:
        return (double)l / (double)k - (period % 2 ? 0 : 0.5);
    case PATTERN_sawtooth:
        return phase - 0.5;
    case PATTERN_decay:
        return exp(-(double)l / (double)(period + line));
    case PATTERN_triangle:
        return l <= line * period;
    case PATTERN_one_hot:
        return l % period == line % period;
    case PATTERN_sparse:
        return random < 0.02 ? 100 * random - 1 : 0;
    case PATTERN_integers:
        return floor(7 * random) - 3;
    case PATTERN_uniform:
        return 1 + random;
    default:
        return 2 * random - 1;
    }
}

static double value_at(const struct pattern *it, int64_t line, int64_t l, int64_t k)
{
    double spike = l == 0 ? it->first : l == k - 1 ? it->last : 0;
    double random = 2 * uniform(~it->seed, line, l) - 1;
    if (spike != 0)
        return spike * (1 + it->wobble * random);
    int64_t like = it->distinct ? line % it->distinct : line;
    double value = shape_at(it, like, l + like * it->shift, k);
    if (it->bits && value != 0) {
        double quantum = ldexp(1, GS_MAX(ilogb(value) + 1 - it->bits, -1000));
        value = rint(value / quantum) * quantum;
    }
    return value * (it->scaled ? 1 + uniform(~it->seed, line, -1) : 1) * (1 + it->jitter * random);
}

const char *pattern_operand(const struct pattern *it, const struct gs_layout *layout, int type,
                            bool of_b, bool transposed, size_t count)
{
    static _Thread_local char *bases[2];
    static _Thread_local size_t sizes[2];
    int64_t bits = GS_MAX(gs_type_bits(type), 1), parts = gs_type_of(layout->type).parts;
    size_t size = count * (size_t)bits / 8 + sizeof(uint64_t);
    unsigned char *bytes = calloc(size, 1);
    bool terms_down = transposed != of_b;
    int64_t k = terms_down ? layout->rows : layout->cols;
    int64_t lines = terms_down ? layout->cols : layout->rows;
    bool terms_adjoin = terms_down == (layout->order == GS_ORDER_COL);
    for (int64_t line = 0; line < lines * parts; line++) {
        for (int64_t l = 0, i = line % lines, part = line / lines; l < k; l++) {
            int64_t at = terms_adjoin ? l + i * layout->ld : i + l * layout->ld;
            at = layout->plane_offset ? at + part * layout->plane_offset * 8 / bits
                                      : at * parts + part;
            double value = value_at(it, line, l, k) * (type == GS_R_8I ? RIG_INTEGER_SPREAD : 1);
            uint64_t raw = rig_encode(type, value) << at * bits % 8;
            for (int64_t byte = 0; byte * 8 < bits; byte++)
                bytes[at * bits / 8 + byte] |= (unsigned char)(raw >> 8 * byte);
        }
    }
    if (size > sizes[of_b])
        bases[of_b] = rig_allocate(sizes[of_b] = 2 * size);
    rig_copy(bases[of_b], bytes, size);
    gs_cu.StreamSynchronize(rig_stream);
    free(bytes);
    return bases[of_b];
}
