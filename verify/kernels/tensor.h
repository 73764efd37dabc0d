/*
 * A tile of A B and of |A| |B| on tensor cores. They add up only a few terms, since they
 * truncate; ordinary additions, which round, carry the sums on. On the host a thread does its own
 * share of what a warp does together.
 */
#ifndef GS_VERIFY_KERNELS_TENSOR_H
#define GS_VERIFY_KERNELS_TENSOR_H

#include "verify/kernels/patch.h"

enum { GS_FRAGMENT = 16, GS_RUN_ELEMENTS = GS_PREFILTER_TILE * GS_PREFILTER_RUN };

/* Runs keep the order that they have in memory. Shuffling their pieces spreads them over banks. */
GS_INLINE int gs_run_index(bool along_terms, int line, int term)
{
    return along_terms ? line * GS_PREFILTER_RUN + (term ^ (line & 7) * GS_SPAN)
                       : term * GS_PREFILTER_TILE + (line ^ (term & 7) * GS_SPAN);
}

#ifdef __CUDACC__

struct gs_fragment {
    uint32_t words[4];
};

GS_INLINE struct gs_fragment gs_fragment_load(const uint16_t *run, int, bool of_b, bool along_terms,
                                              int line, int term, int lane)
{
    struct gs_fragment it;
    line += (of_b ? (lane & 16) / 2 : lane & 8) + (along_terms ? lane & 7 : 0);
    term += (of_b ? lane & 8 : (lane & 16) / 2) + (along_terms ? 0 : lane & 7);
    unsigned address =
        (unsigned)__cvta_generic_to_shared(run + gs_run_index(along_terms, line, term));
#define GS_LOAD_MATRICES(how)                                                                 \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4" how ".shared.b16 {%0, %1, %2, %3}, [%4];"    \
                 : "=r"(it.words[0]), "=r"(it.words[1]), "=r"(it.words[2]), "=r"(it.words[3]) \
                 : "r"(address)                                                               \
                 : "memory")
    if (along_terms)
        GS_LOAD_MATRICES("");
    else
        GS_LOAD_MATRICES(".trans");
    return it;
}

/* Adds a times one half of b's columns, or the same of their sizes. */
GS_INLINE void gs_fragment_multiply(float sums[4], const struct gs_fragment *a,
                                    const struct gs_fragment *b, int half, int type, bool sizes)
{
    uint32_t mask = sizes ? 0x7FFF7FFF : ~0U;
#define GS_MULTIPLY(type)                                                            \
    asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 "               \
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"            \
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])                 \
        : "r"(a->words[0] & mask), "r"(a->words[1] & mask), "r"(a->words[2] & mask), \
          "r"(a->words[3] & mask), "r"(b->words[2 * half] & mask),                   \
          "r"(b->words[2 * half + 1] & mask))
    if (type == GS_R_16F)
        GS_MULTIPLY("f16");
    else
        GS_MULTIPLY("bf16");
}

/* Sixteen bytes, or else zeros. */
GS_INLINE void gs_copy_later(void *to, const void *from, bool copied)
{
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(
                     (unsigned)__cvta_generic_to_shared(to)),
                 "l"(from), "r"(copied ? 16 : 0)
                 : "memory");
}

/* Waits for all copies but those since the last wait. */
#define gs_await_older_copies() \
    asm volatile("cp.async.commit_group; cp.async.wait_group 1;" ::: "memory")

#else

/* Two rows of A, or twice two columns of B. */
struct gs_fragment {
    float values[4][GS_FRAGMENT];
};

GS_INLINE struct gs_fragment gs_fragment_load(const uint16_t *run, int type, bool of_b,
                                              bool along_terms, int line, int term, int lane)
{
    struct gs_fragment it;
    for (int i = 0; i < (of_b ? 4 : 2); i++) {
        int own = of_b ? i / 2 * 8 + lane % 4 * 2 + i % 2 : i * 8 + lane / 4;
        for (int l = 0; l < GS_FRAGMENT; l++)
            it.values[i][l] = gs_narrow(type, run[gs_run_index(along_terms, line + own, term + l)]);
    }
    return it;
}

GS_INLINE void gs_fragment_multiply(float sums[4], const struct gs_fragment *a,
                                    const struct gs_fragment *b, int half, int type, bool sizes)
{
    (void)type;
    for (int i = 0; i < 4; i++) {
        double sum = sums[i];
        for (int l = 0; l < GS_FRAGMENT; l++) {
            double term = (double)a->values[i / 2][l] * b->values[2 * half + i % 2][l];
            sum += sizes ? fabs(term) : term;
        }
        sums[i] = (float)sum;
    }
}

GS_INLINE void gs_copy_later(void *to, const void *from, bool copied)
{
    memset(to, 0, 16);
    if (copied)
        gs_load_words((uint32_t *)to, from, 4);
}

#define gs_await_older_copies() ((void)0)

#endif

/* A thread's part in bringing the runs of A or B to shared memory: a piece of four lines of each.
 */
enum { GS_FED_LINES = GS_RUN_ELEMENTS / GS_SPAN / GS_THREADS };

struct gs_feed {
    struct gs_piece piece;
    int64_t pitch;
    int index; /* of its first line in the run */
    bool aligned;
};

GS_INLINE struct gs_feed gs_feed_of(struct gs_view view, bool of_b, bool along_terms, int64_t line,
                                    int lines, int depth, int t)
{
    const struct gs_matrix *matrix = view.matrix;
    int64_t line_stride = of_b ? matrix->column_stride : matrix->row_stride;
    int64_t term_stride = of_b ? matrix->row_stride : matrix->column_stride;
    int bytes = matrix->bits / 8,
        lanes = (along_terms ? GS_PREFILTER_RUN : GS_PREFILTER_TILE) / GS_SPAN;
    int start = t % lanes * GS_SPAN, first = t / lanes, apart = GS_THREADS / lanes;
    int length = along_terms ? depth : lines;
    int64_t pitch = (along_terms ? line_stride : term_stride) * bytes;
    const char *corner = (const char *)view.base + (view.origin + line * line_stride) * bytes;
    struct gs_feed it = {
        {corner + first * pitch + (int64_t)start * bytes,
         ((along_terms ? lines : depth) - first + apart - 1) / apart, length - start},
        apart * pitch,
        along_terms ? gs_run_index(true, first, start) : gs_run_index(false, start, first),
        gs_is_aligned(corner, pitch, length, bytes)};
    return it;
}

/* BF16 holds every value of the 8-bit types. */
GS_INLINE uint32_t gs_widen(int type, uint32_t raw)
{
    float value = type == GS_R_8I ? (float)(int8_t)raw : gs_narrow(type, raw);
    memcpy(&raw, &value, sizeof raw);
    return raw >> 16;
}

/* `type` and `aligned` are constants. */
GS_INLINE void gs_convert_as(struct gs_piece piece, int64_t pitch, bool aligned, int type,
                             uint16_t *to)
{
    struct gs_raw raw;
    int bytes = type == GS_R_16BF ? 2 : 1;
    gs_load_lines(&raw, piece, pitch, bytes, GS_FED_LINES, aligned, 1);
    GS_UNROLL
    for (int line = 0; line < GS_FED_LINES; line++) {
        struct gs_sixteen staged = {{0}};
        GS_UNROLL
        for (int i = 0; i < GS_SPAN; i++)
            staged.words[i / 2] |=
                gs_widen(type, (uint32_t)gs_raw_element(&raw, line, i, bytes, aligned))
                << i % 2 * 16;
        ((struct gs_sixteen *)to)[(int64_t)line * GS_THREADS] = staged;
    }
}

GS_OUTLINE void gs_convert(struct gs_piece piece, int64_t pitch, bool aligned, int type,
                           uint16_t *to)
{
#define GS_CONVERT_AS(type)                               \
    case type:                                            \
        if (aligned)                                      \
            gs_convert_as(piece, pitch, true, type, to);  \
        else                                              \
            gs_convert_as(piece, pitch, false, type, to); \
        break;
    switch (type) {
        GS_CONVERT_AS(GS_R_8I)
        GS_CONVERT_AS(GS_R_8F_E4M3)
        GS_CONVERT_AS(GS_R_8F_E5M2)
    default: /* sixteen bits are copied as they are */
        gs_convert_as(piece, pitch, false, GS_R_16BF, to);
    }
}

/* The next run, with zeros for what lies outside the matrix. */
GS_INLINE void gs_feed_run(struct gs_feed *feed, bool along_terms, const struct gs_matrix *matrix,
                           uint16_t *run)
{
    struct gs_piece *piece = &feed->piece;
    if (feed->aligned && matrix->bits == 16) {
        const char *address = piece->address;
        GS_UNROLL
        for (int i = 0; i < GS_FED_LINES; i++, address += feed->pitch)
            gs_copy_later(&run[feed->index + i * GS_THREADS * GS_SPAN], address,
                          i < piece->lines && piece->length > 0);
    } else {
        gs_convert(*piece, feed->pitch, feed->aligned, matrix->type, run + feed->index);
    }
    piece->address +=
        along_terms ? GS_PREFILTER_RUN * matrix->bits / 8 : GS_FED_LINES * feed->pitch;
    piece->length -= along_terms ? GS_PREFILTER_RUN : 0;
    piece->lines -= along_terms ? 0 : GS_FED_LINES;
}

/* A warp has 4 x 4 pieces of 16 rows and 8 columns, and a thread four elements of each. */
struct gs_accumulators {
    float sums[4][4][4], masses[4][4][4];
    float peak; /* of all the sums so far, if they are integers */
};

GS_INLINE void gs_note_peak(struct gs_accumulators *own)
{
    GS_UNROLL
    for (int i = 0; i < 64; i++)
        own->peak = fmaxf(own->peak, fabsf(own->sums[i / 16][i / 4 % 4][i % 4]));
}

GS_INLINE int gs_warp_row(int t)
{
    return t / 32 % 2 * 64;
}

GS_INLINE int gs_warp_column(int t)
{
    return t / 64 * 32;
}

GS_INLINE int gs_own_row(int t, int down, int element)
{
    return gs_warp_row(t) + down * 16 + element / 2 * 8 + t % 32 / 4;
}

GS_INLINE int gs_own_column(int t, int right, int element)
{
    return gs_warp_column(t) + right * 8 + t % 4 * 2 + element % 2;
}

/* GS_PREFILTER_TERMS of them, from `term` on. The last three are constants. */
GS_INLINE void gs_multiply_terms(const uint16_t *a_run, const uint16_t *b_run, int term,
                                 struct gs_accumulators *own, int t, int type, bool a_along_terms,
                                 bool b_along_terms)
{
    enum { STEPS = GS_PREFILTER_TERMS / GS_FRAGMENT };
    struct gs_fragment b[STEPS][2];
    GS_UNROLL
    for (int i = 0; i < 2 * STEPS; i++)
        b[i / 2][i % 2] = gs_fragment_load(b_run, type, true, b_along_terms,
                                           gs_warp_column(t) + i % 2 * GS_FRAGMENT,
                                           term + i / 2 * GS_FRAGMENT, t % 32);
    GS_UNROLL
    for (int down = 0; down < 4; down++) {
        float sums[4][4] = {{0}};
        GS_UNROLL
        for (int step = 0; step < STEPS; step++) {
            struct gs_fragment a = gs_fragment_load(a_run, type, false, a_along_terms,
                                                    gs_warp_row(t) + down * GS_FRAGMENT,
                                                    term + step * GS_FRAGMENT, t % 32);
            GS_UNROLL
            for (int right = 0; right < 4; right++)
                gs_fragment_multiply(sums[right], &a, &b[step][right / 2], right % 2, type, false);
            GS_UNROLL
            for (int right = 0; right < 4; right++)
                gs_fragment_multiply(own->masses[down][right], &a, &b[step][right / 2], right % 2,
                                     type, true);
        }
        GS_UNROLL
        for (int i = 0; i < 16; i++)
            own->sums[down][i / 4][i % 4] += sums[i / 4][i % 4];
    }
}

#endif
