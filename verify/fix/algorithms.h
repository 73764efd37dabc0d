/* Which algorithm cuBLAS picks for a call, and which ones a changed call gets. */
#ifndef GS_VERIFY_FIX_ALGORITHMS_H
#define GS_VERIFY_FIX_ALGORITHMS_H

#include "core/fix/workarounds.h"
#include "verify/cuda/invoke.h"

/* The heuristics' first answer for the call as it stands, in cuBLASLt's terms. An id of -1 if they
   have none. */
struct gs_algo gs_algorithm_picked(const struct gs_cublas *cublas, const struct gs_call *call,
                                   int compute_capability);

/* False if the tile has none that meets only the workaround's defects. `shunned` is an id, or -1.
 */
bool gs_algorithm_choose(const struct gs_cublas *cublas, struct gs_call *tile,
                         struct gs_platform platform, uint64_t defects, int64_t shunned,
                         struct gs_heuristic *chosen);

enum { GS_MOST_ALGORITHMS = 64 };
struct gs_algorithms {
    int count;
    struct gs_heuristic items[GS_MOST_ALGORITHMS];
};

/* Adds the answers for `asked`, with any split of k taken out, that are sound for the tile. */
void gs_algorithms_add_unsplit(const struct gs_cublas *cublas, struct gs_call asked,
                               struct gs_call tile, struct gs_platform platform, uint64_t defects,
                               struct gs_algorithms *list);

#endif
