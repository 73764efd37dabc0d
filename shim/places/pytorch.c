#include "shim/places/pytorch.h"

#include "gemmscope.h"
#include "shim/places/interpreter.h"

_Thread_local struct gs_module_scope gs_module_scope;
_Atomic uint32_t gs_scaler_updates;

static gs_python_entry call_module, enter_record, exit_record, update_scaler;

static struct gs_python_hook hooks[] = {
    {"torch.nn.modules.module", "Module", "_call_impl", .entry = call_module},
    {"torch.autograd.profiler", "record_function", "__enter__", enter_record,
     .is_called_plainly = true},
    {"torch.autograd.profiler", "record_function", "__exit__", exit_record,
     .is_called_plainly = true},
    {"torch.amp.grad_scaler", "GradScaler", "update", update_scaler, .is_called_plainly = true},
    {"torch.cuda.amp.grad_scaler", "GradScaler", "update", update_scaler,
     .is_called_plainly = true}, /* before 2.3 */
    {0},
};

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
        scope->origin = (struct gs_node_origin){.step = scope->step.number};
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
    void *result = GS_PYTHON_FORWARD();
    if (is_step)
        gs_step_end(&scope->step);
    /* A loss that is computed after the model belongs to its step. */
    if (!is_step || scope->step.has_run)
        outer.step = scope->step;
    if (is_step && scope->step.has_run)
        outer.origin.step = scope->step.number;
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
        gemmscope_v1_region_begin(name ? gs_py.Unicode_AsUTF8(name) : NULL);
        gs_py.Err_Clear();
    }
    return result;
}

static void *exit_record(GS_PYTHON_PARAMETERS)
{
    gemmscope_v1_region_end();
    return GS_PYTHON_FORWARD();
}

static void *update_scaler(GS_PYTHON_PARAMETERS)
{
    void *enabled = gs_python_member(GS_PYTHON_SELF(), "_enabled");
    gs_scaler_updates += enabled && gs_py.Long_AsLong(enabled) > 0;
    gs_py.Err_Clear();
    return GS_PYTHON_FORWARD();
}

void gs_pytorch_follow(void)
{
    gs_python_hook(hooks);
}
