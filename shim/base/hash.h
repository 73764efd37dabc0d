/* XXH3 for a call's whole description, whose hashing would be a third of our work on a call. */
#ifndef GS_SHIM_BASE_HASH_H
#define GS_SHIM_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <xxhash.h>

uint64_t gs_hash_with_avx2(const void *bytes, size_t size);

static inline uint64_t gs_hash_long(const void *bytes, size_t size)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return gs_hash_with_avx2(bytes, size);
#endif
    return XXH3_64bits(bytes, size);
}

#endif
