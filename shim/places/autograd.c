#include "shim/places/autograd.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "shim/base/hot_path.h"
#include "shim/base/module.h"
#include "shim/base/readable.h"
#include "shim/loader/linker.h"

/* A smart pointer, which C++ returns through memory, as C does a struct of three words. */
struct node_pointer {
    const uint64_t *node;
    void *control_block, *unused;
};

static struct {
    uint64_t (*next_number)(void);
    uint64_t (*thread_id)(void);
    struct node_pointer (*current_node)(void);
    bool is_intrusive; /* a node holds its own count of references, and no weak pointer */
    _Atomic bool found;
} torch;

enum { THREADS = 64, MARKS = 1 << 17 };

/* A later thread takes an earlier one's place. Its marks are a ring, in the order of numbers. */
static struct torch_thread {
    _Atomic uint64_t id, count;
    struct mark {
        uint64_t first_number;
        struct gs_node_origin origin;
    } * marks;
    struct gs_region_path regions;
} threads[THREADS];

/* Whether a word of a class's type information names this base class. */
static bool names_base(const char *const *base, const char *name)
{
    return gs_readable(base, 2 * sizeof *base) && gs_readable(base[1], strlen(name)) &&
           strncmp(base[1], name, strlen(name)) == 0;
}

GS_RARE void gs_autograd_find(void)
{
    struct gs_module module;
    int saved_errno = errno;
    if (!torch.found && gs_module_named("/libtorch_cpu", 0, &module)) {
#define FIND(symbol) gs_dlvsym_near((const void *)module.begin, symbol, NULL)
        const char *const *const *type = FIND("_ZTIN5torch8autograd4NodeE");
        torch.next_number = FIND("_ZN2at15sequence_number4peekEv");
        torch.thread_id = FIND("_ZN2at14RecordFunction15currentThreadIdEv");
        torch.current_node = FIND("_ZN5torch8autograd16get_current_nodeEv");
        torch.is_intrusive = type && names_base(type[2], "N3c1020intrusive_ptr_target");
        torch.found = type && torch.next_number && torch.thread_id && torch.current_node &&
                      (torch.is_intrusive || names_base(type[3], "St23enable_shared_from_this"));
        dlerror();
    }
    errno = saved_errno;
}

static bool has_torch(void)
{
    static _Thread_local bool sought;
    if (!sought)
        gs_autograd_find();
    sought = true;
    return torch.found;
}

static struct torch_thread *this_thread(void)
{
    uint64_t id = torch.thread_id();
    struct torch_thread *thread = &threads[id % THREADS];
    if (thread->id != id) {
        thread->count = 0;
        thread->regions.hash = 0;
        thread->id = id;
    }
    return thread;
}

static void mark_from(uint64_t number, struct gs_node_origin origin, bool may_go_back)
{
    struct torch_thread *thread = this_thread();
    uint64_t count = atomic_load_explicit(&thread->count, memory_order_relaxed);
    if (!thread->marks && !(thread->marks = calloc(MARKS, sizeof *thread->marks)))
        return;
    uint64_t latest = count ? thread->marks[(count - 1) % MARKS].first_number : 0;
    if (number < latest && !may_go_back)
        return;
    count -= count && number <= latest; /* no node was made under that one */
    origin.regions = origin.regions ? origin.regions : &thread->regions;
    thread->marks[count % MARKS] = (struct mark){number, origin};
    atomic_store_explicit(&thread->count, count + 1, memory_order_release);
}

void gs_autograd_mark(struct gs_node_origin origin)
{
    if (has_torch())
        mark_from(torch.next_number(), origin, true);
}

void gs_autograd_mark_latest(struct gs_node_origin origin)
{
    uint64_t next = torch.next_number();
    if (next > 0)
        mark_from(next - 1, origin, false);
}

void gs_autograd_share_regions(const struct gs_region_path *regions)
{
    if (has_torch())
        memcpy(&this_thread()->regions, regions,
               offsetof(struct gs_region_path, text) + strlen(regions->text) + 1);
}

const void *gs_autograd_node(void)
{
    if (!has_torch())
        return NULL;
    struct node_pointer pointer = torch.current_node();
    /* The engine holds it too, so this is never the last reference. Each count follows a vtable. */
    if (pointer.node && torch.is_intrusive)
        atomic_fetch_sub((_Atomic uint64_t *)pointer.node + 1, 1);
    else if (pointer.node)
        atomic_fetch_sub((_Atomic int *)((void **)pointer.control_block + 1), 1);
    return pointer.node;
}

struct gs_node_origin gs_autograd_origin(const void *node)
{
    /* Its first members: the number, a topological number, some flags, and the thread. */
    const uint64_t *members = (const uint64_t *)node + (torch.is_intrusive ? 2 : 3);
    const struct torch_thread *maker = &threads[members[3] % THREADS];
    struct gs_node_origin origin = {0};
    if (maker->id != members[3])
        return origin;
    uint64_t end = maker->count, oldest = end > MARKS ? end - MARKS + 1 : 0, first = oldest;
    while (first < end) {
        uint64_t middle = first + (end - first) / 2;
        if (maker->marks[middle % MARKS].first_number <= members[0])
            first = middle + 1;
        else
            end = middle;
    }
    origin = first > oldest ? maker->marks[(first - 1) % MARKS].origin
                            : (struct gs_node_origin){.regions = &maker->regions};
    if (origin.regions == &this_thread()->regions)
        origin.regions = NULL;
    return origin;
}
