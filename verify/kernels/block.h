/*
 * The little that the kernels need of CUDA, so that they also compile as C and run on the host.
 *
 * A block's work is a row of GS_EACH_THREAD statements with a barrier after each; the host runs one
 * as a loop. Code between them is the same for all threads and writes no shared memory.
 */
#ifndef GS_VERIFY_KERNELS_BLOCK_H
#define GS_VERIFY_KERNELS_BLOCK_H

#include "verify/job.h"

#ifdef __CUDACC__

#define GS_INLINE static __device__ __forceinline__
#define GS_OUTLINE static __device__ __noinline__
#define GS_UNROLL _Pragma("unroll")
#define GS_ROLLED _Pragma("unroll 1")
#define GS_EACH_THREAD(t) for (int t = threadIdx.x, once = 1; once; once = 0, __syncthreads())
/* What a thread keeps across barriers is an array of GS_COPIES, indexed by GS_OWN(t). */
#define GS_COPIES 1
#define GS_OWN(t) 0
#define GS_BLOCK blockIdx.x
#define GS_BLOCKS gridDim.x
#define gs_atomic_add atomicAdd
#define gs_atomic_max atomicMax
#define gs_barrier __syncthreads
#define gs_pause() __nanosleep(100)
#define gs_fence __threadfence
#define gs_fence_for_host __threadfence_system
/* A product and a sum that are never fused. */
#define gs_multiply __dmul_rn

GS_INLINE uint64_t gs_gpu_clock(void)
{
    uint64_t ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
}

GS_INLINE float gs_half(uint32_t bits)
{
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((uint16_t)bits));
    return value;
}

/* Two or four words from an address aligned to their size. */
GS_INLINE void gs_load_words(uint32_t *words, const void *address, int count)
{
    if (count == 2) {
        uint2 pair = __ldg((const uint2 *)address);
        words[0] = pair.x, words[1] = pair.y;
    } else {
        uint4 quad = __ldg((const uint4 *)address);
        words[0] = quad.x, words[1] = quad.y, words[2] = quad.z, words[3] = quad.w;
    }
}

#else

#include <stdlib.h>
#include <time.h>

#define GS_INLINE static inline
#define GS_OUTLINE static inline
#define GS_UNROLL
#define GS_ROLLED
#define GS_EACH_THREAD(t) for (int t = 0; t < GS_THREADS; t++)
#define GS_COPIES GS_THREADS
#define GS_OWN(t) (t)
#define GS_BLOCK 0U
#define GS_BLOCKS 1U
#define gs_atomic_add(address, value) ((*(address) += (value)) - (value))
#define gs_atomic_max(address, value) (*(address) = GS_MAX(*(address), value))
#define gs_barrier() ((void)0)
#define gs_pause() ((void)0)
#define gs_fence() ((void)0)
#define gs_fence_for_host() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#define gs_multiply(a, b) ((a) * (b))

GS_INLINE uint64_t gs_gpu_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

GS_INLINE float gs_half(uint32_t bits)
{
    return (float)gs_type_decode(gs_type_of(GS_R_16F), bits);
}

GS_INLINE void gs_load_words(uint32_t *words, const void *address, int count)
{
    if ((uintptr_t)address % (sizeof *words * (size_t)count) != 0)
        abort();
    memcpy(words, address, sizeof *words * (size_t)count);
}

#endif

GS_INLINE float gs_float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

GS_INLINE uint64_t gs_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

GS_INLINE double gs_from_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Sixteen bits that order sizes as the sizes do; NaN is the greatest. */
GS_INLINE uint64_t gs_rank(double size)
{
    return gs_bits(size) >> 47 & 0xFFFF;
}

GS_INLINE uint64_t gs_mix(uint64_t bits)
{
    bits = (bits ^ bits >> 31) * 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 29) * 0xD6E8FEB86659FD93;
    return bits ^ bits >> 32;
}

/*
 * A kernel's work is a list of items, which blocks take in order. An item may wait for earlier
 * ones: those are held by blocks that are running, so the wait ends however few blocks fit.
 * Finished items are counted in two phases.
 */
struct gs_queue {
    unsigned item, last_block;
};

GS_INLINE unsigned gs_queue_take(struct gs_state *state, struct gs_queue *queue, int finished_phase)
{
    GS_EACH_THREAD (t) {
        if (t == 0 && finished_phase >= 0) {
            gs_fence();
            (void)gs_atomic_add(&state->done_items[finished_phase].value, 1U);
        }
        if (t == 32)
            queue->item = gs_atomic_add(&state->next_item.value, 1U);
    }
    return queue->item;
}

/* Two launches of one graph that overlap would share the counters, so the wait has a limit. */
GS_INLINE void gs_queue_await(struct gs_state *state, int phase, unsigned items)
{
    const uint64_t patience_ns = 10000000000;
    GS_EACH_THREAD (t) {
        if (t != 0)
            continue;
        volatile unsigned *done = &state->done_items[phase].value, *broken = &state->broken;
        uint64_t since = 0;
        for (unsigned seen = ~0U, now = *done; now < items && !*broken; seen = now, now = *done) {
            gs_pause();
            if (now != seen)
                since = gs_gpu_clock();
            else if ((int64_t)(gs_gpu_clock() - since) > (int64_t)patience_ns)
                *broken = 1;
        }
        gs_fence();
    }
}

/* True in the last block to leave, which sees all that the others wrote. */
GS_INLINE bool gs_queue_leave(struct gs_state *state, struct gs_queue *queue)
{
    GS_EACH_THREAD (t) {
        if (t != 0)
            continue;
        gs_fence();
        queue->last_block = gs_atomic_add(&state->left_blocks.value, 1U) + 1 >= GS_BLOCKS;
        if (queue->last_block) {
            gs_fence();
            state->next_item.value = state->done_items[0].value = state->done_items[1].value =
                state->left_blocks.value = 0;
        }
    }
    return queue->last_block;
}

#endif
