/* xxHash picks its instructions when it is compiled, so this file is compiled for AVX2. */
#include "shim/base/hash.h"

#ifdef __x86_64__
uint64_t gs_hash_with_avx2(const void *bytes, size_t size)
{
    return XXH3_64bits(bytes, size);
}
#endif
