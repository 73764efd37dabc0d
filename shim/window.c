#include "shim/window.h"

#include <pthread.h>

#include "shim/cupti.h"
#include "shim/host.h"
#include "shim/map.h"
#include "shim/regions.h"
#include "shim/samples.h"
#include "shim/session.h"

enum {
    WINDOW_LAUNCHES = 512,  /* after which it closes */
    WINDOW_COST = 100000,   /* host nanoseconds, measured on an H200 */
    LAUNCH_COST = 500,      /* the same, for each kernel in a window */
    TIME_PER_COST = 1000,   /* a window is followed by so much more time without a random one */
    MOST_CREDIT = 40000000, /* what new problems may cost at once */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool uses_cupti;
static uint64_t next_random;

static _Atomic bool is_open;
static _Atomic int keepers;
static _Atomic uint64_t cost_offset; /* added to CUPTI's count, it gives this window's launches */
static _Atomic uint64_t credit_at;   /* new problems have used their budget up to this time */
static _Thread_local bool keeping;

static bool times_all(void)
{
    return gs_session.options.timing == GS_TIMING_ALL;
}

static uint64_t launches(void)
{
    return cost_offset + gs_samples_launches();
}

static void open_window(void)
{
    if (is_open)
        return;
    cost_offset = -gs_samples_launches();
    if (uses_cupti)
        gs_cupti_record(true);
    is_open = true;
}

static void charge(void)
{
    uint64_t now = gs_now(), price = (WINDOW_COST + launches() * LAUNCH_COST) * TIME_PER_COST;
    /* Random, so that the windows do not fall into step with the program's loop. */
    next_random = now + price / 2 + gs_mix(0, now) % price;
    uint64_t saved = (uint64_t)MOST_CREDIT * TIME_PER_COST;
    credit_at = GS_MAX(credit_at, now > saved ? now - saved : 0) + price / 2;
    cost_offset = -gs_samples_launches();
}

static void close_window(bool despite_keepers)
{
    /* A keeper counts itself and then looks, so it either sees this or is seen. */
    if (!atomic_exchange(&is_open, false))
        return;
    is_open = keepers > 0 && !despite_keepers;
    if (!is_open && uses_cupti)
        gs_cupti_record(false);
    charge();
}

/* The holder may be waiting for the driver, and the driver for the GPU. */
static bool lock_soon(void)
{
    struct timespec deadline = gs_deadline(2 * GS_MILLISECOND);
    return pthread_mutex_timedlock(&lock, &deadline) == 0;
}

bool gs_window_enter(bool unseen, uint64_t cost)
{
    if (times_all())
        return true;
    keeping = unseen && credit_at < gs_now();
    if (keeping)
        keepers++;
    bool spent = is_open && launches() > WINDOW_LAUNCHES;
    if (keeping && !is_open ? lock_soon() : spent && pthread_mutex_trylock(&lock) == 0) {
        if (spent)
            close_window(false);
        else
            open_window();
        pthread_mutex_unlock(&lock);
    }
    if (!is_open)
        return false;
    if (cost)
        cost_offset += cost;
    return true;
}

void gs_window_leave(void)
{
    if (keeping)
        keepers--;
    keeping = false;
}

void gs_window_tick(bool last)
{
    pthread_mutex_lock(&lock);
    if (last || (is_open && !times_all()))
        close_window(last);
    /* From here rather than from a call, so that work with no calls of cuBLAS is sampled too. */
    else if (next_random && gs_now() > next_random && !gs_is_paused())
        open_window();
    pthread_mutex_unlock(&lock);
}

void gs_window_use_cupti(bool use)
{
    pthread_mutex_lock(&lock);
    close_window(true);
    uses_cupti = use;
    if (times_all())
        open_window();
    pthread_mutex_unlock(&lock);
}
