#include "shim/stack/native.h"

#include <stdlib.h>
#include <unwind.h>

#include "core/trace/trace.h"
#include "shim/base/host.h"
#include "shim/base/hot_path.h"
#include "shim/base/module.h"
#include "shim/base/readable.h"
#include "shim/base/table.h"

/*
 * For each return address: the size of its function's frame in the high half, and in the low half
 * where in that frame the next return address lies. LAST if the stack ends there, or if the frame's
 * size varies.
 */
static struct gs_table steps = {.bits = 16};
static const uintptr_t LAST = 1;

__attribute__((no_sanitize("address", "thread"))) static uintptr_t stack_word(uintptr_t address)
{
#ifdef __aarch64__
    /* A saved return address may be signed. xpaclri strips that, and is a no-op on older cores. */
    register uintptr_t word __asm__("x30") = *(const uintptr_t *)address;
    __asm__("hint 7" : "+r"(word));
    return word;
#else
    return *(const uintptr_t *)address;
#endif
}

/* A recent stack. Its return addresses can be compared all at once, with no lookup between. */
enum { PATH_STEPS = 7, PATHS = 32, WAYS = 2 };
struct path {
    uintptr_t caller;
    uint64_t hash;
    uint16_t depth, count;
    uint32_t offsets[PATH_STEPS]; /* from the caller's stack pointer */
    uintptr_t returns[PATH_STEPS];
};

static bool is_on(const struct path *path, struct gs_native_frame frame, int depth, uintptr_t end)
{
    if (path->caller != frame.pc || path->depth != depth ||
        frame.sp + path->offsets[path->count - 1] + sizeof(uintptr_t) > end)
        return false;
    uintptr_t difference = 0;
    for (int i = 0; i < path->count; i++)
        difference |= stack_word(frame.sp + path->offsets[i]) ^ path->returns[i];
    return difference == 0;
}

static uint64_t follow_steps(struct gs_native_frame frame, int depth, uintptr_t end,
                             struct path *path)
{
    uintptr_t first_sp = frame.sp;
    uint64_t hash = (uint64_t)depth;
    for (;;) {
        hash = gs_mix(hash, frame.pc);
        uintptr_t step = gs_table_get(&steps, gs_mix(0, frame.pc));
        if (!step && !gs_table_is_full(&steps))
            return 0;
        if (step <= LAST || --depth == 0 || frame.sp + (step >> 32) > end)
            return gs_table_key(hash);
        uintptr_t place = frame.sp + (uint32_t)step;
        frame = (struct gs_native_frame){stack_word(place), frame.sp + (step >> 32)};
        if (path->count < PATH_STEPS) {
            path->offsets[path->count] = (uint32_t)(place - first_sp);
            path->returns[path->count] = frame.pc;
        }
        path->count++;
    }
}

static GS_RARE uint64_t hash_anew(struct gs_native_frame frame, int depth, uintptr_t end,
                                  struct path ways[WAYS])
{
    struct path path = {.caller = frame.pc, .depth = (uint16_t)depth};
    path.hash = follow_steps(frame, depth, end, &path);
    if (ways && path.hash && path.count > 0 && path.count <= PATH_STEPS) {
        memmove(ways + 1, ways, (WAYS - 1) * sizeof *ways);
        ways[0] = path;
    }
    return path.hash;
}

uint64_t gs_native_stack_hash(struct gs_native_frame frame, int depth)
{
    static _Thread_local void *storage;
    /* On a coroutine's stack, whose end we do not know, this is 0 and only the caller counts. */
    uintptr_t end = gs_stack_end((const void *)frame.sp);
    struct path *ways = storage ? storage : gs_thread_storage(&storage, PATHS * sizeof *ways);
    ways = ways ? ways + gs_mix(0, frame.pc) % (PATHS / WAYS) * WAYS : NULL;
    for (int way = 0; ways && way < WAYS; way++)
        if (is_on(&ways[way], frame, depth, end))
            return ways[way].hash;
    return hash_anew(frame, depth, end, ways);
}

struct backtrace {
    struct gs_native_frame frames[GS_MOST_FRAMES + 1];
    int count;
};

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *data)
{
    struct backtrace *stack = data;
    struct gs_native_frame frame = {_Unwind_GetIP(context), _Unwind_GetCFA(context)};
    if (frame.sp > stack->frames[0].sp && frame.pc) /* past our own frames and the caller's */
        stack->frames[stack->count++] = frame;
    return stack->count > GS_MOST_FRAMES ? _URC_END_OF_STACK : _URC_NO_REASON;
}

static uintptr_t step_between(struct gs_native_frame inner, struct gs_native_frame outer)
{
    uintptr_t size = outer.sp - inner.sp;
    if (size > INT32_MAX || outer.sp > gs_stack_end((const void *)inner.sp))
        return LAST;
    for (uintptr_t offset = size; offset >= sizeof offset; offset -= sizeof offset)
        if (stack_word(inner.sp + offset - sizeof offset) == outer.pc)
            return size << 32 | (offset - sizeof offset);
    return LAST;
}

static void learn_steps(const struct backtrace *stack)
{
    for (int i = 0; i < GS_MIN(stack->count, GS_MOST_FRAMES); i++) {
        uint64_t key = gs_mix(0, stack->frames[i].pc);
        uintptr_t known = gs_table_get(&steps, key);
        uintptr_t step =
            i + 1 < stack->count ? step_between(stack->frames[i], stack->frames[i + 1]) : LAST;
        if (known != step)
            gs_table_put(&steps, key, known ? LAST : step);
    }
}

json_t *gs_native_stack_take(struct gs_native_frame frame)
{
    struct backtrace stack = {{frame}, 1};
    gs_modules_lock();
    _Unwind_Backtrace(visit, &stack);
    gs_modules_unlock();
    learn_steps(&stack);

    json_t *frames = json_array(), *path = NULL;
    struct gs_module module = {0};
    for (int i = 0; i < GS_MIN(stack.count, GS_MOST_FRAMES); i++) {
        uintptr_t call = stack.frames[i].pc - 1;
        if (call - module.begin >= module.end - module.begin) {
            if (!gs_module_of((const void *)call, &module))
                continue; /* generated code */
            char *absolute = *module.path == '/' ? NULL : realpath(module.path, NULL);
            json_decref(path);
            path = gs_text_to_json(absolute ? absolute : module.path);
            free(absolute);
        }
        json_array_append_new(frames,
                              json_pack("{sO ss sI}", "module", path, "build_id", module.build_id,
                                        "address", (json_int_t)(call - module.bias)));
    }
    json_decref(path);
    return frames;
}
