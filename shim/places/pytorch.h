/* Follows PyTorch's modules, its record_function and its loss scaler. */
#ifndef GS_SHIM_PLACES_PYTORCH_H
#define GS_SHIM_PLACES_PYTORCH_H

#include "shim/places/autograd.h"
#include "shim/places/layer_names.h"

/* Where a thread is among the modules. */
extern _Thread_local struct gs_module_scope {
    const struct gs_known_module *module; /* the innermost; NULL outside any */
    const void *node;                     /* in whose backward pass that was called, or NULL */
    struct gs_node_origin origin;         /* of what it does now */
    struct gs_open_step step;             /* outside modules, the latest that ran a product */
} gs_module_scope;

/* How often a GradScaler has been told to update its scale, and how many there have been. */
extern _Atomic uint32_t gs_scaler_updates, gs_scalers_made;

/* Before the program starts. */
void gs_pytorch_follow(void);

#endif
