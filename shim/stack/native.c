#include "shim/stack/native.h"

#include <stdlib.h>
#include <unwind.h>

#include "core/trace/trace.h"
#include "shim/base/host.h"
#include "shim/base/hot_path.h"
#include "shim/base/module.h"
#include "shim/base/readable.h"
#include "shim/base/table.h"
#include "shim/stack/routines.h"

/*
 * For each return address: the size of its function's frame in the high half, and in the low half
 * where in that frame the next return address lies. LAST if the stack ends there, or if the frame's
 * size varies. INSIDE is added in a library of routines.h.
 */
static struct gs_table steps = {.bits = 16};
static const uintptr_t LAST = 1, INSIDE = 2;

enum { MOST_INSIDE = 80, PATH_STEPS = 7, PATHS = 32, WAYS = 2 };

struct backtrace {
    struct gs_native_frame frames[MOST_INSIDE + GS_MOST_FRAMES + 1];
    int count, room;
};

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *data)
{
    struct backtrace *stack = data;
    struct gs_native_frame frame = {_Unwind_GetIP(context), _Unwind_GetCFA(context)};
    if (frame.sp > stack->frames[0].sp && frame.pc) /* past our own frames and the caller's */
        stack->frames[stack->count++] = frame;
    return stack->count < stack->room ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void unwind(struct backtrace *stack, struct gs_native_frame frame, int room)
{
    *stack = (struct backtrace){{frame}, 1, room};
    gs_modules_lock();
    _Unwind_Backtrace(visit, stack);
    gs_modules_unlock();
}

/* No step leads past a frame of varying size, and the routine may lie beyond it. */
static GS_RARE uint64_t hash_by_unwinding(uint64_t hash, struct gs_native_frame frame, int count)
{
    struct backtrace stack;
    unwind(&stack, frame, count + 1);
    for (int i = 1; i < stack.count && count > 0; i++) {
        hash = gs_mix(hash, stack.frames[i].pc);
        if (!(gs_table_get(&steps, gs_mix(0, stack.frames[i].pc)) & INSIDE))
            count = GS_MIN(count, PATH_STEPS + 1) - 1;
    }
    return gs_table_key(hash);
}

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
    for (int inside = MOST_INSIDE;;) {
        hash = gs_mix(hash, frame.pc);
        uintptr_t step = gs_table_get(&steps, gs_mix(0, frame.pc));
        if (!step && !gs_table_is_full(&steps))
            return 0;
        inside = step & INSIDE ? inside - 1 : -1; /* how many more come free; below 0 once out */
        if (inside >= 0 && step & LAST)
            return path->count = 0, hash_by_unwinding(hash, frame, inside + 1);
        step &= ~INSIDE;
        if (step <= LAST || (inside < 0 && --depth == 0) || frame.sp + (step >> 32) > end)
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

static void learn_step(const struct backtrace *stack, int i, bool inside)
{
    uint64_t key = gs_mix(0, stack->frames[i].pc);
    uintptr_t known = gs_table_get(&steps, key), mark = inside ? INSIDE : 0;
    uintptr_t step =
        i + 1 < stack->count ? step_between(stack->frames[i], stack->frames[i + 1]) : LAST;
    if (known != (step | mark))
        gs_table_put(&steps, key, (known ? LAST : step) | mark);
}

/* Keeps `module` if it holds the frame's call. False for generated code. */
static bool find_module(struct gs_native_frame frame, struct gs_module *module)
{
    uintptr_t call = frame.pc - 1;
    return call - module->begin < module->end - module->begin ||
           gs_module_of((const void *)call, module);
}

static json_t *frame_json(struct gs_native_frame frame, const struct gs_module *module)
{
    char *absolute = *module->path == '/' ? NULL : realpath(module->path, NULL);
    json_t *path = gs_text_to_json(absolute ? absolute : module->path);
    free(absolute);
    return json_pack("{so ss sI}", "module", path, "build_id", module->build_id, "address",
                     (json_int_t)(frame.pc - 1 - module->bias));
}

json_t *gs_native_stack_take(struct gs_native_frame frame, const char **routine)
{
    struct gs_module module = {0};
    const struct gs_routine_library *library =
        find_module(frame, &module) ? gs_routine_library_of(&module) : NULL;
    *routine = library ? library->name : NULL;
    struct backtrace stack;
    unwind(&stack, frame, GS_MOST_FRAMES + (library ? MOST_INSIDE : 0) + 1);

    json_t *frames = json_array();
    for (int i = 0, inside = 0; i < GS_MIN(stack.count, inside + GS_MOST_FRAMES); i++) {
        bool found = find_module(stack.frames[i], &module);
        library = found ? gs_routine_library_of(&module) : NULL;
        learn_step(&stack, i, library);
        if (library && inside == i && inside < MOST_INSIDE) {
            inside++;
            const char *name = gs_routine_at(&module, library, stack.frames[i].pc - 1);
            *routine = name ? name : *routine;
            while (name && json_array_size(frames) > 1)
                json_array_remove(frames, 1);
        }
        if (found)
            json_array_append_new(frames, frame_json(stack.frames[i], &module));
    }
    return frames;
}
