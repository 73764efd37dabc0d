/* The hooks on the driver's allocations, which matter only under --verify and --fix. */
#include "shim/checking/contexts.h"
#include "verify/graph/notes.h"

static void lend(void *const word[6])
{
    gs_notes_lend(word[0], (size_t)word[1], word[2]);
}

static void lend_for_pool(void *const word[6])
{
    gs_notes_lend(word[0], (size_t)word[1], word[3]);
}

GS_WORDS_HOOK(allocate, GS_FORWARD_WITH_ROOM((size_t)word[1], NULL))
GS_WORDS_HOOK(allocate_some, GS_FORWARD_WITH_ROOM(0, NULL))
/* A pool may hold a part of what is asked for already. */
GS_WORDS_HOOK(allocate_async, GS_FORWARD_WITH_ROOM(0, lend))
GS_WORDS_HOOK(allocate_from_pool, GS_FORWARD_WITH_ROOM(0, lend_for_pool))
GS_WORDS_HOOK(free_async,
              gs_forward(real, (void *[6]){(void *)gs_notes_repay((CUdeviceptr)word[0]), word[1]},
                         NULL))
