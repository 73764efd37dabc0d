#include "verify/verifier/scratch.h"

#include <stdlib.h>
#include <time.h>

#include "core/fix/workarounds.h"
#include "verify/kernels/job.h"

enum { SMALLEST = 512 << 10 };
_Static_assert(sizeof(struct gs_state) < SMALLEST * 3 / 4, "the projections' vectors need room");

static void release_owner(struct gs_owner *owner)
{
    if (owner && --owner->references == 0)
        free(owner);
}

/* The driver calls this on a thread of its own, perhaps after the scratch has been closed. */
static void end_owner(void *owner)
{
    ((struct gs_owner *)owner)->gone = true;
    release_owner(owner);
}

struct gs_owner *gs_owner_create(void)
{
    static _Atomic uint64_t made;
    struct gs_owner *owner = malloc(sizeof *owner);
    if (!owner)
        return NULL;
    *owner = (struct gs_owner){.number = ++made, .references = 1};
    if (gs_cu.UserObjectCreate(&owner->object, owner, end_owner, 1,
                               CU_USER_OBJECT_NO_DESTRUCTOR_SYNC) == CUDA_SUCCESS)
        return owner;
    free(owner);
    return NULL;
}

bool gs_destination_of(CUstream stream, struct gs_destination *destination, CUgraph *graph)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    CUgraph captured = NULL;
    unsigned long long id = 0;
    if (stream && gs_cu.StreamGetCaptureInfo(stream, &status, NULL, &captured, NULL, NULL))
        return false;
    if (status == CU_STREAM_CAPTURE_STATUS_ACTIVE)
        *graph = captured;
    else if (status != CU_STREAM_CAPTURE_STATUS_NONE || gs_cu.StreamGetId(stream, &id))
        return false;
    *destination = (struct gs_destination){.stream = stream, .lane = id};
    return true;
}

/* The bytes that graphs still own. */
static size_t settle_owners(struct gs_scratch *scratch)
{
    size_t bytes = 0;
    for (struct gs_buffer *it = scratch->buffers; it < scratch->buffers + scratch->count; it++) {
        if (it->owner && it->owner->gone) {
            release_owner(it->owner);
            it->owner = NULL;
        }
        bytes += it->owner ? it->size : 0;
    }
    return bytes;
}

static size_t free_memory(void)
{
    size_t bytes = 0, total;
    gs_cu.MemGetInfo(&bytes, &total);
    return bytes;
}

/* A quarter of what is free. */
static size_t fair_share(void)
{
    return free_memory() / 4;
}

static void allocate(struct gs_scratch *scratch, size_t limit)
{
    scratch->limit = limit;
    scratch->size = limit - scratch->spared / (scratch->wanted / limit);
    if (gs_cu.MemAlloc(&scratch->base, scratch->size) != CUDA_SUCCESS)
        scratch->base = 0;
}

void gs_scratch_open(struct gs_scratch *scratch, size_t wanted, size_t spared)
{
    pthread_rwlock_init(&scratch->presence, NULL);
    pthread_mutex_init(&scratch->lock, NULL);
    scratch->wanted = wanted, scratch->spared = spared;
    size_t limit = wanted, share = fair_share();
    while (limit > share)
        limit /= 2;
    if (limit >= SMALLEST)
        allocate(scratch, limit);
}

void gs_scratch_close(struct gs_scratch *scratch)
{
    for (; scratch->count > 0; scratch->count--) {
        release_owner(scratch->buffers[scratch->count - 1].owner);
        scratch->buffers[scratch->count - 1].owner = NULL;
    }
    scratch->base = scratch->used = 0;
    scratch->generation++;
}

bool gs_scratch_vacate(struct gs_scratch *scratch)
{
    /* The thread that ran out of memory may be inside, in a call that is being made again. */
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    if (pthread_rwlock_timedwrlock(&scratch->presence, &deadline) != 0)
        return false;
    bool has_loans = settle_owners(scratch) > 0 && scratch->buffers[0].kind >= GS_BUFFER_LOAN;
    bool vacated = scratch->base && !has_loans && gs_cu.MemFree(scratch->base) == CUDA_SUCCESS;
    if (vacated)
        gs_scratch_close(scratch);
    pthread_rwlock_unlock(&scratch->presence);
    return vacated;
}

static void allocate_if_absent(struct gs_scratch *scratch, bool as_before)
{
    if (pthread_rwlock_trywrlock(&scratch->presence) != 0)
        return;
    size_t limit = as_before ? scratch->limit : scratch->wanted;
    if (!scratch->base && limit >= SMALLEST && limit <= (as_before ? free_memory() : fair_share()))
        allocate(scratch, limit);
    pthread_rwlock_unlock(&scratch->presence);
}

void gs_scratch_return(struct gs_scratch *scratch)
{
    allocate_if_absent(scratch, true);
}

bool gs_scratch_enter_if_present(struct gs_scratch *scratch)
{
    if (pthread_rwlock_tryrdlock(&scratch->presence) != 0)
        return false;
    if (scratch->base)
        return true;
    gs_scratch_leave(scratch);
    return false;
}

size_t gs_scratch_size(struct gs_scratch *scratch)
{
    if (!gs_scratch_enter_if_present(scratch))
        return 0;
    size_t size = scratch->size;
    gs_scratch_leave(scratch);
    return size;
}

bool gs_scratch_enter(struct gs_scratch *scratch)
{
    enum { MISSES_PER_TRY = 64 }; /* asking for the free memory is slow */
    if (gs_scratch_enter_if_present(scratch))
        return true;
    if (scratch->misses++ % MISSES_PER_TRY == 0)
        allocate_if_absent(scratch, false);
    return gs_scratch_enter_if_present(scratch);
}

void gs_scratch_leave(struct gs_scratch *scratch)
{
    pthread_rwlock_unlock(&scratch->presence);
}

/* With sizes four apart, one buffer of each size and kind fits in the limit. */
size_t gs_scratch_largest(const struct gs_scratch *scratch, enum gs_buffer_kind kind)
{
    size_t parts = kind == GS_BUFFER_STATE ? 8 : kind == GS_BUFFER_FIX ? GS_FIX_MEMORY_PARTS : 2;
    return GS_MAX(scratch->limit / parts, SMALLEST);
}

/* The largest buffer that may be newly taken. Graphs keep theirs, so they must leave a quarter. */
static size_t allowance(struct gs_scratch *scratch, enum gs_buffer_kind kind,
                        const struct gs_destination *to)
{
    size_t most = scratch->size - scratch->size / 4, owned = settle_owners(scratch);
    /* Loans have any size, so they are cut anew whenever none is out. */
    if (kind == GS_BUFFER_LOAN && owned == 0)
        scratch->count = 0, scratch->used = 0;
    return to->owner && kind != GS_BUFFER_LOAN ? most - GS_MIN(owned, most) : SIZE_MAX;
}

/* 0 if it cannot be used; else the higher, the less it takes from others. */
static int suitability(const struct gs_scratch *scratch, const struct gs_buffer *buffer,
                       const struct gs_destination *to)
{
    if (buffer->held || (buffer->owner && buffer->owner != to->owner))
        return 0;
    if (buffer->lane == to->lane && buffer->owner == to->owner)
        return 2;
    return !buffer->owner &&
           (!buffer->issued || scratch->finished[buffer - scratch->buffers] == buffer->issued);
}

static struct gs_buffer *cut(struct gs_scratch *scratch, enum gs_buffer_kind kind, size_t needed,
                             size_t most)
{
    enum { ALIGNMENT = 1024, LOAN_STEP = 64 << 10 };
    size_t size = gs_scratch_largest(scratch, kind);
    while (size / 4 >= GS_MAX(needed, SMALLEST))
        size /= 4;
    if (kind == GS_BUFFER_LOAN)
        size = (size_t)gs_round_up((int64_t)needed, LOAN_STEP);
    if (size < needed || size > most || scratch->count == GS_MOST_BUFFERS ||
        scratch->used + size > scratch->size)
        return NULL;
    struct gs_buffer *buffer = &scratch->buffers[scratch->count++];
    *buffer = (struct gs_buffer){scratch->base + scratch->used, size, kind,
                                 .needs_zeroing = kind == GS_BUFFER_STATE};
    scratch->used += (size_t)gs_round_up((int64_t)size, ALIGNMENT);
    return buffer;
}

static bool zero(struct gs_buffer *buffer, CUstream stream)
{
    if (buffer->needs_zeroing)
        buffer->needs_zeroing =
            gs_cu.MemsetD8Async(buffer->address, 0, buffer->size, stream) != CUDA_SUCCESS;
    return !buffer->needs_zeroing;
}

struct gs_buffer *gs_scratch_take(struct gs_scratch *scratch, enum gs_buffer_kind kind, size_t size,
                                  const struct gs_destination *destination)
{
    struct gs_owner *owner = destination->owner;
    struct gs_buffer *best = NULL;
    int best_suitability = 0;
    pthread_mutex_lock(&scratch->lock);
    size_t largest = allowance(scratch, kind, destination);
    for (struct gs_buffer *it = scratch->buffers; it < scratch->buffers + scratch->count; it++) {
        bool fits = it->kind == kind && it->size >= size && (it->owner || it->size <= largest);
        int own = fits ? suitability(scratch, it, destination) : 0;
        if (own > best_suitability || (own && own == best_suitability && it->size < best->size))
            best = it, best_suitability = own;
    }
    /* A graph would keep a large buffer from the calls that need it. */
    if (!best || (owner && best_suitability == 1 && best->size / 4 >= GS_MAX(size, SMALLEST))) {
        struct gs_buffer *fresh = cut(scratch, kind, size, largest);
        best = fresh ? fresh : best;
    }
    if (best && owner && !best->owner)
        best->owner = owner, owner->references++;
    if (best)
        best->held = !owner, best->lane = destination->lane;
    pthread_mutex_unlock(&scratch->lock);
    if (!best || owner || zero(best, destination->stream))
        return best;
    gs_scratch_give_back(scratch, best, best->issued);
    return NULL;
}

void gs_scratch_give_back(struct gs_scratch *scratch, struct gs_buffer *buffer, uint64_t issued)
{
    pthread_mutex_lock(&scratch->lock);
    buffer->held = false;
    buffer->issued = issued;
    pthread_mutex_unlock(&scratch->lock);
}

/* A launch may block, so it is made without the lock. */
bool gs_scratch_zero(struct gs_scratch *scratch, const struct gs_owner *owner, CUstream stream)
{
    for (int i = 0;; i++) {
        pthread_mutex_lock(&scratch->lock);
        while (i < scratch->count && scratch->buffers[i].owner != owner)
            i++;
        bool found = i < scratch->count;
        pthread_mutex_unlock(&scratch->lock);
        if (!found || !zero(&scratch->buffers[i], stream))
            return !found;
    }
}
