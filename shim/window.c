#include "shim/window.h"

#include <pthread.h>

#include "core/util.h"
#include "shim/host.h"
#include "shim/map.h"
#include "shim/regions.h"
#include "shim/session.h"
#include "shim/speed.h"

enum {
    LENGTH = 4096,           /* kernels, from the opening or from the last call that prolongs it */
    KERNEL_COST = 2000,      /* host nanoseconds, measured in eager PyTorch on an H100 */
    ATTACH_COST = 20000000,  /* the same, for attaching CUPTI and detaching it */
    MOST_CREDIT = 500000000, /* what new problems may cost at once */
    TIME_PER_COST = 1000,
    ATTACHES_PER_DOUBLING = 16, /* of all prices, since a process has only so many attaches */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic enum { CLOSED, DUE, OPEN } state = OPEN;
static _Atomic uint64_t kernels, end = LENGTH;
static _Atomic uint64_t next_random, paid_at; /* the time by which the budget covers all so far */
static _Atomic uint32_t attaches;
static uint64_t charged_kernels;
static uint32_t charged_attaches;

static uint64_t time_to_pay(uint64_t cost)
{
    return gs_session.test_windows ? 0 : cost * TIME_PER_COST << attaches / ATTACHES_PER_DOUBLING;
}

/* The budget is twice what random windows take, which leaves the other half to new problems. */
static void charge(uint64_t cost)
{
    paid_at = GS_MAX(paid_at, gs_now()) + time_to_pay(cost) / 2;
}

static void charge_kernels(void)
{
    uint64_t now = kernels;
    charge((now - charged_kernels) * KERNEL_COST);
    charged_kernels = now;
}

/* A graph that is captured without CUPTI can never be timed, so captures have as much again. */
static bool has_credit(enum gs_urge urge)
{
    uint64_t credit = (uint64_t)MOST_CREDIT * (urge == GS_URGE_CAPTURE ? 2 : 1);
    return paid_at < gs_now() + credit * TIME_PER_COST / 2;
}

static void close_window(void)
{
    uint64_t attaching = (uint64_t)(attaches - charged_attaches) * ATTACH_COST, now = gs_now();
    uint64_t gap = time_to_pay(attaching + (uint64_t)LENGTH * KERNEL_COST);
    /* So a program with no new problems attaches once for each doubling of its age. */
    if (attaching && !gs_session.test_attaches)
        gap = GS_MAX(gap, gs_session_time(now));
    charged_attaches = attaches;
    charge(attaching);
    charge_kernels();
    /* Random, so that the windows do not fall into step with the program's loop. */
    next_random = now + gap / 2 + gs_mix(0, now) % (gap + 1);
    state = CLOSED;
}

static GS_RARE void decide(enum gs_urge urge)
{
    bool urged = urge >= (state == OPEN ? GS_URGE_PROLONG : GS_URGE_OPEN) && has_credit(urge);
    if (state == CLOSED && !urged)
        return;
    pthread_mutex_lock(&lock);
    if (urged || state == DUE) {
        if (state == OPEN)
            charge_kernels();
        else
            charged_kernels = kernels;
        end = kernels + LENGTH;
        state = OPEN;
    } else if (state == OPEN && kernels >= end) {
        close_window();
    }
    pthread_mutex_unlock(&lock);
}

bool gs_window_enter(enum gs_urge urge)
{
    if (gs_session.options.timing == GS_TIMING_ALL)
        return true;
    if (urge != GS_URGE_NONE || (state != CLOSED && (state == DUE || kernels >= end)))
        decide(urge);
    return state == OPEN;
}

void gs_window_count(uint64_t count)
{
    atomic_fetch_add_explicit(&kernels, count, memory_order_relaxed);
}

void gs_window_count_attach(void)
{
    attaches++;
}

uint32_t gs_window_attaches(void)
{
    return attaches;
}

void gs_window_tick(void)
{
    pthread_mutex_lock(&lock);
    if (state == CLOSED && gs_now() > next_random && !gs_is_paused())
        state = DUE;
    pthread_mutex_unlock(&lock);
}
