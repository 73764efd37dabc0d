/* Keeping C from a call that overwrites it. */
#ifndef GS_VERIFY_KERNELS_SAVE_H
#define GS_VERIFY_KERNELS_SAVE_H

#include "verify/kernels/element.h"

GS_INLINE void gs_copy_part(void *to, int64_t place, const void *from, int64_t offset, int bits)
{
    if (bits == 8)
        ((uint8_t *)to)[place] = ((const uint8_t *)from)[offset];
    else if (bits == 16)
        ((uint16_t *)to)[place] = ((const uint16_t *)from)[offset];
    else if (bits == 32)
        ((uint32_t *)to)[place] = ((const uint32_t *)from)[offset];
    else
        ((uint64_t *)to)[place] = ((const uint64_t *)from)[offset];
}

/* How many elements each thread can move as sixteen bytes; else one. */
GS_INLINE unsigned gs_save_width(const struct gs_job *job, bool by_rows, unsigned length)
{
    const struct gs_matrix *c = &job->c;
    int64_t bytes = c->bits / 8,
            first = c->origin + gs_offset(c, job->rows.first, job->columns.first);
    int64_t along = by_rows ? c->column_stride : c->row_stride,
            pitch = by_rows ? c->row_stride : c->column_stride;
    uint64_t bits =
        (uintptr_t)c->base | (uint64_t)((first | pitch | c->batch_stride | length) * bytes);
    bool plain = !c->indirect && c->order <= GS_ORDER_ROW && job->parts == 1 && along == 1;
    return plain && bits % 16 == 0 ? 16 / (unsigned)bytes : 1;
}

/* The copy is packed, has the slice's elements alone, and has fewer than 2^31 of them. */
GS_INLINE void gs_save(const struct gs_job *job)
{
    if (!job->saved_c.base || !gs_reads_addend(job))
        return;
    const struct gs_matrix *c = &job->c;
    void *copy = (void *)job->saved_c.base;
    bool by_rows = job->saved_c.order == GS_ORDER_ROW;
    unsigned length = (unsigned)(by_rows ? job->columns : job->rows).count;
    unsigned lines = (unsigned)(by_rows ? job->rows : job->columns).count;
    unsigned total = length * lines * (unsigned)job->batches.count,
             width = gs_save_width(job, by_rows, length);
    GS_EACH_THREAD (t) {
        for (unsigned i = (GS_BLOCK * GS_THREADS + (unsigned)t) * width; i < total;
             i += GS_BLOCKS * GS_THREADS * width) {
            unsigned along = i % length, line = i / length % lines, batch = i / length / lines;
            struct gs_view view = gs_view_of(c, job->batches.first + batch);
            int64_t offset = view.origin + gs_offset(c, job->rows.first + (by_rows ? line : along),
                                                     job->columns.first + (by_rows ? along : line));
            if (width > 1)
                ((struct gs_sixteen *)copy)[i / width] =
                    *(const struct gs_sixteen *)((const char *)view.base + offset * (c->bits / 8));
            for (int part = 0; part < job->parts && width == 1; part++)
                gs_copy_part(copy, (int64_t)i * job->parts + part, view.base,
                             offset + part * c->imaginary_offset, c->bits);
        }
    }
}

#endif
