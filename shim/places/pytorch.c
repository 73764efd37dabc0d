#include "shim/places/pytorch.h"

#include <stdatomic.h>
#include <string.h>

#include "gemmscope.h"
#include "shim/places/interpreter.h"

_Thread_local struct gs_module_scope gs_module_scope;
_Atomic uint32_t gs_scaler_updates, gs_scalers_made;

static gs_python_entry call_module, enter_record, exit_record, call_operator, make_scaler,
    update_scaler;

static struct gs_python_hook hooks[] = {
    {"torch.nn.modules.module", "Module", "_call_impl", .entry = call_module},
    {"torch.autograd.profiler", "record_function", "__enter__", .entry = enter_record},
    {"torch.autograd.profiler", "record_function", "__exit__", exit_record, .on_3_11 = GS_NOT},
    {"torch._ops", "OpOverload", "__call__", call_operator, .on_3_11 = GS_ONLY},
    {"torch.amp.grad_scaler", "GradScaler", "__init__", make_scaler, .on_3_11 = GS_NOT},
    {"torch.amp.grad_scaler", "GradScaler", "update", update_scaler, .on_3_11 = GS_NOT},
    {0},
};

static _Thread_local int open_modules, open_records;

/* Returns whether a step begins. Checkpointing calls modules again in the backward pass. */
static bool enter(void *module)
{
    struct gs_module_scope *scope = &gs_module_scope;
    if (!scope->module)
        gs_autograd_find();
    const void *node = gs_autograd_node();
    bool is_outermost = !scope->module || node != scope->node;
    struct gs_known_module *known =
        gs_module_known(module, is_outermost ? NULL : scope->module, hooks[0].hooked_class);
    if (!known)
        return false;
    if (is_outermost && node) {
        scope->origin = gs_autograd_origin(node);
    } else if (is_outermost) {
        scope->step = gs_step_begin(&known->counter);
        scope->origin = (struct gs_node_origin){.step = scope->step.number, .model = known->serial};
    }
    scope->module = known, scope->node = node;
    scope->origin.layer = known->layer ? known->layer : scope->origin.layer;
    gs_autograd_mark(scope->origin);
    return is_outermost && !node;
}

static void *call_module(GS_PYTHON_PARAMETERS)
{
    struct gs_module_scope *scope = &gs_module_scope, outer = *scope;
    bool is_step = GS_PYTHON_SELF() && enter(arguments[0]);
    open_modules++;
    void *result = GS_PYTHON_FORWARD();
    if (is_step)
        gs_step_end(&scope->step);
    /* A loss that is computed after the model belongs to its step. */
    if (!is_step || scope->step.has_run)
        outer.step = scope->step;
    if (is_step && scope->step.has_run)
        outer.origin.step = scope->step.number, outer.origin.model = scope->origin.model;
    if (--open_modules == 0) /* greenlets may return in any order */
        outer.module = NULL, outer.node = NULL, outer.origin.layer = NULL;
    /* So do the nodes of a checkpointed function, between its modules. */
    struct gs_node_origin after = outer.origin;
    if (scope->node && scope->node != outer.node)
        after = gs_autograd_origin(scope->node);
    *scope = outer;
    gs_autograd_mark(after);
    return result;
}

static void *enter_record(GS_PYTHON_PARAMETERS)
{
    void *result = GS_PYTHON_FORWARD();
    if (result) {
        void *name = gs_python_member(GS_PYTHON_SELF(), "name");
        open_records++;
        gemmscope_v1_region_begin(name ? gs_py.Unicode_AsUTF8(name) : NULL);
        gs_py.Err_Clear();
    }
    return result;
}

static void end_record(void)
{
    if (open_records > 0)
        open_records--, gemmscope_v1_region_end();
}

static void *exit_record(GS_PYTHON_PARAMETERS)
{
    end_record();
    return GS_PYTHON_FORWARD();
}

/* record_function ends by calling this operator, which is never freed. */
static void *call_operator(GS_PYTHON_PARAMETERS)
{
    static void *exit_operator;
    void *called = open_records > 0 ? GS_PYTHON_SELF() : NULL;
    void *name = called && !exit_operator ? gs_python_member(called, "__name__") : NULL;
    const char *text = name ? gs_py.Unicode_AsUTF8(name) : NULL;
    if (text && strcmp(text, "_record_function_exit._RecordFunction") == 0)
        exit_operator = called;
    if (name)
        gs_py.Err_Clear();
    if (called && called == exit_operator)
        end_record();
    return GS_PYTHON_FORWARD();
}

static void *make_scaler(GS_PYTHON_PARAMETERS)
{
    gs_scalers_made++;
    return GS_PYTHON_FORWARD();
}

/* Of several scalers that take turns, one counts. */
static void *update_scaler(GS_PYTHON_PARAMETERS)
{
    static void *_Atomic leader, *_Atomic last;
    void *scaler = GS_PYTHON_SELF(), *enabled = gs_python_member(scaler, "_enabled");
    if (enabled && gs_py.Long_AsLong(enabled) > 0) {
        if (atomic_exchange(&last, scaler) == scaler || !leader)
            leader = scaler;
        gs_scaler_updates += scaler == leader;
    }
    gs_py.Err_Clear();
    return GS_PYTHON_FORWARD();
}

void gs_pytorch_follow(void)
{
    gs_python_hook(hooks);
}
