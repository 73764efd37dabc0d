/*
 * Device memory for the checks, or for --fix. It is one allocation, made early, so that the
 * program's free memory does not shrink under it. Buffers are cut from that in a few sizes, and
 * pass from one stream to another once the device has said that it is done with them.
 */
#ifndef GS_VERIFY_VERIFIER_SCRATCH_H
#define GS_VERIFY_VERIFIER_SCRATCH_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#include "verify/cuda/driver.h"

enum { GS_MOST_BUFFERS = 2048 };

enum gs_buffer_kind {
    GS_BUFFER_STATE, /* zeroed before its first use */
    GS_BUFFER_PLAIN,
    /* The program's own graphs use these, so their memory stays while one of them lasts. */
    GS_BUFFER_LOAN, /* to cuBLAS */
    GS_BUFFER_FIX,
};

/* Keeps buffers for as long as `object` has a reference: its maker's, a graph's or a launch's. */
struct gs_owner {
    CUuserObject object;
    uint64_t number;
    _Atomic bool gone;
    _Atomic int references;
};

/* Where a call's work goes: to a stream, or to a lane of a graph, whose work is in order too. */
struct gs_destination {
    CUstream stream;
    uint64_t lane;          /* the stream's id, or any number within the owner */
    struct gs_owner *owner; /* for a graph */
};

/* False for a stream that cannot be used. `*graph` is what it is being captured into, or NULL. */
bool gs_destination_of(CUstream stream, struct gs_destination *destination, CUgraph *graph);

struct gs_buffer {
    CUdeviceptr address;
    size_t size;
    enum gs_buffer_kind kind;
    bool held, needs_zeroing;
    uint64_t lane, issued;
    struct gs_owner *owner;
};

struct gs_scratch {
    pthread_rwlock_t presence; /* written when the memory comes or goes */
    pthread_mutex_t lock;
    size_t wanted, spared; /* it leaves that many of the wanted bytes to others */
    size_t limit, size, used;
    CUdeviceptr base;    /* 0 while it has no memory */
    uint64_t generation; /* buffers of an earlier one are gone */
    _Atomic unsigned misses;
    const volatile uint64_t *finished; /* for each buffer, what the device last wrote of `issued` */
    int count;
    struct gs_buffer buffers[GS_MOST_BUFFERS];
};

/* NULL if the driver has none. The caller has one reference to its object. */
struct gs_owner *gs_owner_create(void);

/* Takes the memory, or less of it on a GPU that is nearly full. */
void gs_scratch_open(struct gs_scratch *scratch, size_t wanted, size_t spared);
/* Once its context has ended. */
void gs_scratch_close(struct gs_scratch *scratch);

/* The bytes that it has now. */
size_t gs_scratch_size(struct gs_scratch *scratch);
/* Gives the memory up, which waits for the GPU. False if it has none, or some is lent. */
bool gs_scratch_vacate(struct gs_scratch *scratch);
/* Takes as much again, if it is free. */
void gs_scratch_return(struct gs_scratch *scratch);

/* What follows, and all work on buffers, goes between entering and leaving. False while there is no
   memory. The first may take it again, so the scratch's context must be current. */
bool gs_scratch_enter(struct gs_scratch *scratch);
bool gs_scratch_enter_if_present(struct gs_scratch *scratch);
void gs_scratch_leave(struct gs_scratch *scratch);

size_t gs_scratch_largest(const struct gs_scratch *scratch, enum gs_buffer_kind kind);

/* A buffer that is an owner's until that has gone, or else this thread's until it gives it back;
   or NULL. */
struct gs_buffer *gs_scratch_take(struct gs_scratch *scratch, enum gs_buffer_kind kind, size_t size,
                                  const struct gs_destination *destination);

/* `issued` is what the last kernel that uses it will write. */
void gs_scratch_give_back(struct gs_scratch *scratch, struct gs_buffer *buffer, uint64_t issued);

/* Zeroes the owner's new buffers, in the stream of its next launch. */
bool gs_scratch_zero(struct gs_scratch *scratch, const struct gs_owner *owner, CUstream stream);

#endif
